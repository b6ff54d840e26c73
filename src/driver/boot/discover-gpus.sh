#!/bin/sh
# Spark's resource discovery script: prints the addresses of this executor's GPUs.
set -eu

fail() {
  echo "GPU discovery failed: $*" >&2
  # The pod's status then has the cause, not the end of Spark's stack trace.
  [ ! -w /dev/termination-log ] || echo "GPU discovery failed: $*" >/dev/termination-log
  exit 1
}

vendor=${SPARK_ON_K8S_GPU_VENDOR:-nvidia.com}
if [ "$vendor" = nvidia.com ]; then
  # GKE mounts the driver there, and only CUDA images look there by themselves.
  export PATH="$PATH:/usr/local/nvidia/bin"
  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64"
  command -v nvidia-smi >/dev/null ||
    fail "nvidia-smi is not on PATH; the NVIDIA container runtime adds it to pods that hold a GPU"
  indexes=$(nvidia-smi --query-gpu=index --format=csv,noheader) ||
    fail "nvidia-smi exited with status $?: $indexes"
else
  # A device plugin shows a container only its own devices, numbered from 0.
  count=${SPARK_ON_K8S_GPU_COUNT:-}
  case $count in
    '' | *[!0-9]*) fail "SPARK_ON_K8S_GPU_COUNT must be the number of $vendor GPUs, not '$count'" ;;
  esac
  indexes=
  while [ "$count" -gt 0 ]; do
    count=$((count - 1))
    indexes="$count $indexes"
  done
fi

case $indexes in
  *[!0-9[:space:]]*) fail "nvidia-smi printed no list of devices: $indexes" ;;
esac
addresses=
for index in $indexes; do
  addresses="${addresses:+$addresses,}\"$index\""
done
[ -n "$addresses" ] || fail "no $vendor GPU is visible in this container"
printf '{"name":"gpu","addresses":[%s]}\n' "$addresses"
