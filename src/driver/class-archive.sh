# shellcheck shell=bash
# Lets a driver start from the classes that the one before it left on the disk. From Java 19 on, the JVM
# archives them as it ends, and uses the archive while the class path and each jar's time stay the same.

# The JVM rejects a class path that names a jar twice, as Spark's does, and each node expands `*` in its own
# order. It fails on a folder with files in it, and so does this.
spark_on_k8s_list_jars() {
  local entries entry
  IFS=: read -ra entries <<<"$1"
  for entry in "${entries[@]}"; do
    [[ ! -d $entry || -z $(ls -A "$entry") ]] || return 1
    if [[ $entry == */\* ]]; then printf '%s\n' "${entry%\*}"*.jar; else echo "$entry"; fi
  done
}

# spark-class ends with `exec java -cp PATH ...`, which is the first that anything knows of the whole path.
exec() {
  local listed jars jar archive kept has_room disk=${SPARK_ON_K8S_DISK:?} extension=/var/spark-on-k8s/extension.jar
  local -A seen
  [[ $2 == -cp ]] && listed=$(spark_on_k8s_list_jars "$3") || builtin exec "$@"
  while read -r jar; do
    [[ -z $jar || -n ${seen[$jar]:-} ]] || jars+=("$jar") seen[$jar]=1
  done <<<"$listed"
  touch -d @1 "$extension"
  archive=$disk/classes-$({ stat -Lc '%n %s %Y' "$1" "${jars[@]}" 2>&1; cat "$extension"; } | md5sum | cut -c1-16).jsa
  has_room=$(($(stat -fc '%a * %S' "$disk") > 1 << 30)) # tables come first
  for kept in "$disk"/classes-*.jsa; do
    # A small one is from a driver that ended before it had answered.
    [[ $kept == "$archive" ]] && ((has_room && $(stat -c %s "$kept") > 100 << 20)) || rm -f "$kept"
  done
  ((has_room)) || builtin exec "$@"
  builtin exec "$1" -XX:+IgnoreUnrecognizedVMOptions -XX:+AutoCreateSharedArchive "-XX:SharedArchiveFile=$archive" \
    '-Xlog:cds*=off' -cp "$(IFS=: && echo "${jars[*]}")" "${@:4}"
}
