# shellcheck shell=sh
# The driver's liveness probe. The extension leaves a heartbeat again and again, once Connect has started.
[ ! -e /var/spark-on-k8s/watched ] || rm /var/spark-on-k8s/heartbeat 2>/dev/null || {
  [ -s /dev/termination-log ] || echo unresponsive >/dev/termination-log
  echo "the driver has left no heartbeat"
  exit 1
}
