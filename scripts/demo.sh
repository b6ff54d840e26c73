#!/usr/bin/env bash
# From nothing to a query's answer, on the local cluster alone.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

sandbox/cluster check
build_product
state=$(mktemp -d)
namespace=demo-$$
was_up=false
if sandbox/cluster is-up; then was_up=true; fi

show() {
  local word line='$ spark-on-k8s'
  for word in "$@"; do [[ $word == *' '* ]] && line+=" '$word'" || line+=" $word"; done
  printf '\n%s\n' "$line"
  build/spark-on-k8s "$@"
}

clean_up() {
  if ! $was_up; then
    sandbox/cluster down
  elif [[ -n ${SANDBOX_IMAGE:-} ]]; then
    kubectl delete namespace "$namespace" --ignore-not-found --wait=false >/dev/null
  fi
  rm -rf "$state"
}
unset SANDBOX_IMAGE
trap clean_up EXIT

sandbox/cluster up
# Nothing in the caller's environment may select another cluster, or send requests through a proxy.
unset "${!SPARK_ON_K8S_@}" HTTPS_PROXY https_proxy
eval "$(sandbox/cluster env)"
export XDG_STATE_HOME=$state

show namespace setup -n "$namespace"
show connect run demo -n "$namespace" --image "$SANDBOX_PLAIN_IMAGE" --executors 1 --python "$SANDBOX_PYTHON" -- printenv SPARK_REMOTE
show connect sql demo -n "$namespace" 'SELECT id % 3 AS bucket, count(*) AS rows, sum(id) AS total FROM range(1000000) GROUP BY 1 ORDER BY 1'
show connect server list -n "$namespace" --wide
show connect down demo -n "$namespace"
