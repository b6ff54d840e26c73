# shellcheck shell=bash
# Lets a driver start from the classes that the one before it left on the disk. From Java 19 on, the JVM
# archives them as it ends, and uses the archive while the class path and each jar's time stay the same.

# The JVM rejects a class path that names a jar twice, and each node expands `*` in its own order.
# It fails on a folder with files in it, and so does this.
spark_on_k8s_list_jars() {
  local entries entry files file
  local -A seen
  IFS=: read -ra entries <<<"$1"
  for entry in "${entries[@]}"; do
    [[ ! -d $entry || -z $(ls -A "$entry") ]] || return 1
    files=("$entry")
    [[ $entry != */\* ]] || files=("${entry%\*}"*.jar)
    for file in "${files[@]}"; do
      [[ -z $file || -n ${seen[$file]:-} ]] || { seen[$file]=1 && echo "$file"; }
    done
  done
}

spark_on_k8s_start_java() { # JAVA -cp PATH ARGUMENT...
  local listed jars archive kept has_room disk=${SPARK_ON_K8S_DISK:?} extension=/var/spark-on-k8s/extension.jar
  listed=$(spark_on_k8s_list_jars "$3") || builtin exec "$@"
  mapfile -t jars <<<"$listed"
  touch -d @1 "$extension"
  archive=$disk/classes-$({ stat -Lc '%n %s %Y' "$1" "${jars[@]}" 2>&1; cat "$extension"; } | md5sum | cut -c1-16).jsa
  has_room=$(($(stat -fc '%a * %S' "$disk") > 1 << 30)) # tables come first
  for kept in "$disk"/classes-*.jsa; do
    # A small one is from a driver that ended before it had answered.
    if [[ $kept != "$archive" ]] || ((!has_room || $(stat -c %s "$kept") < 100 << 20)); then rm -f "$kept"; fi
  done
  ((has_room)) || builtin exec "$@"
  builtin exec "$1" -XX:+IgnoreUnrecognizedVMOptions -XX:+AutoCreateSharedArchive "-XX:SharedArchiveFile=$archive" \
    '-Xlog:cds*=off' -cp "${listed//$'\n'/:}" "${@:4}"
}
