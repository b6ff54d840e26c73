# shellcheck shell=bash
# Both bootstrap scripts end with this.
# python.sh says what these links are for.
if [[ ! -e /var/spark-on-k8s/python ]] && mkdir /var/spark-on-k8s/python; then
  (cd /var/spark-on-k8s/python && ln -s /etc/spark-on-k8s/python.sh run && for digit in {0..9} {a..f}; do ln -s . "$digit"; done)
fi
# Java 17 and Python take their text encoding from the locale, and the POSIX one knows only ASCII.
[[ -n ${LC_ALL:-}${LC_CTYPE:-}${LANG:-} ]] || export LANG=C.UTF-8
