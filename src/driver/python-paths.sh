# shellcheck shell=bash
# Both bootstrap scripts end with this.
# python.sh says what these links are for.
if [[ ! -e /var/spark-on-k8s/python ]] && mkdir /var/spark-on-k8s/python; then
  (cd /var/spark-on-k8s/python && ln -s /etc/spark-on-k8s/python.sh run && for digit in {0..9} {a..f}; do ln -s . "$digit"; done)
fi
