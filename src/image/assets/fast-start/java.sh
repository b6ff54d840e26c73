#!/bin/bash
# Stands in for `java`. An archive holds for one order of jars only, but `jars/*` expands in directory
# order, which differs between the machine that builds an image and the node that runs it.
java=@java@
wildcard=@wildcard@
launcher=@launcher@
archive=@archive@
archived=@archived@

arguments=("$@")
for ((i = 1; i < $#; i++)); do
  [[ ${arguments[i - 1]} == -cp && ${arguments[i]} == *"$wildcard"* ]] || continue
  if [[ ${arguments[i + 1]} == org.apache.spark.launcher.Main ]]; then
    # The launcher needs one jar, and finds it without opening the others.
    arguments[i]=$launcher:${arguments[i]}
    break
  fi
  # What was put ahead of Spark's jars keeps its precedence, at the cost of the archive.
  IFS=: read -ra earlier <<<"${arguments[i]%%"$wildcard"*}"
  for entry in "${earlier[@]}"; do
    [[ $entry == "${archived%%:*}" || ! -e ${entry/%\*/.} ]] || exec "$java" "$@"
  done
  arguments[i]=$archived:${arguments[i]}
  arguments=(-XX:SharedArchiveFile="$archive" "${arguments[@]}")
  break
done
exec "$java" "${arguments[@]}"
