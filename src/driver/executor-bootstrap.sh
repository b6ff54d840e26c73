# shellcheck shell=bash
# Prepares an executor. BASH_ENV names this file, so the image's entrypoint sources it first.
unset BASH_ENV
# Spark keeps sessions' files in its working folder, and the image's is writable only for its own user.
[[ -w . ]] || cd /var/spark-on-k8s || exit

# The driver gives the RPC secret once, when the API server has told it this pod's address.
spark_on_k8s_fetch_secret() {
  local file=/var/spark-on-k8s/rpc-secret host=${SPARK_DRIVER_URL##*@} port=$SPARK_ON_K8S_HANDOVER_PORT secret
  host=${host%:*} host=${host#[} host=${host%]}
  until [[ -s $file ]]; do
    if read -r -t 10 secret 2>/dev/null <"/dev/tcp/$host/$port"; then
      (umask 077 && echo "$secret" >"$file")
    elif ((SECONDS < 30)); then
      sleep 0.1
    else
      echo "spark-on-k8s: cannot get the RPC secret from the driver at $host, port $port" >&2
      exit 1
    fi
  done
  _SPARK_AUTH_SECRET=$(<"$file")
  export _SPARK_AUTH_SECRET
}
# Spark sets the variable itself if the driver runs without the extension.
[[ -n ${_SPARK_AUTH_SECRET:-} ]] || spark_on_k8s_fetch_secret
