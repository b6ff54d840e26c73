# shellcheck shell=bash
# Prepares an executor. BASH_ENV names this file, so the image's entrypoint sources it first.
unset BASH_ENV
# Spark keeps sessions' files in its working folder, and the image's is writable only for its own user.
[[ -w . ]] || cd /var/spark-on-k8s || exit
