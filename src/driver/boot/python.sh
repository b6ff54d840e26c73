#!/bin/bash
# Starts a session's Python. Spark can only be told a program's path, so the environment's ID is spelt there:
# in python/3/f/.../run, each digit is a link to the same folder.
home=/var/spark-on-k8s
id=${0#"$home"/python/} id=${id%run} id=${id//\//}
environment=$home/environments/$id

if [[ ! -d $environment ]]; then
  "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx96m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    -Djava.io.tmpdir=$home -cp "$home/extension.jar:$SPARK_HOME/jars/*" sparkonk8s.python.PythonInstall "$id" "$HOSTTYPE" </dev/null >&2 || exit
fi

# As the user's base, its .pth files count. On the path, it comes before what the image has for another Python.
packages=("$environment"/lib/python*/site-packages)
export PYTHONUSERBASE=$environment PYTHONPATH=$home/layers/pyspark:${packages[0]}${PYTHONPATH:+:$PYTHONPATH}
[[ -e $environment/interpreter ]] || exec "${PYSPARK_PYTHON:-${PYSPARK_DRIVER_PYTHON:-python3}}" "$@"

# The interpreter was built to look for these elsewhere.
unset PYTHONHOME
export PYTHONTZPATH=${PYTHONTZPATH:-/usr/share/zoneinfo:$environment/interpreter/share/zoneinfo}
for roots in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
  [[ ! -f $roots ]] || export SSL_CERT_FILE=${SSL_CERT_FILE:-$roots}
done
exec "$(readlink "$environment/interpreter")/bin/python3" "$@"
