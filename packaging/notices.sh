#!/usr/bin/env bash
# Usage: notices.sh KIT
# Prints the copyright notices and licences of the libraries in the portable executable.
set -euo pipefail
sources=$1/sources

notice() { printf '\n\n======== %s %s ========\n\n' "$1" "$2"; cat "$3"; }

echo "The spark-on-k8s executable contains the libraries below, each with its own licence."
echo "Where a notice refers to the Apache License 2.0, its text is also in LICENSE."
for name in curl fmtlib; do
  notice "$name" "$(sed -n '0,/^Version: /s///p' "$sources/${name}"_*.dsc)" "$sources/$name"-*/debian/copyright
done
for package in libssl-dev zlib1g-dev libgrpc-dev libabsl-dev libprotobuf-dev libc-ares-dev libre2-dev \
  libyaml-dev libarchive-dev libzstd-dev libedit-dev libncurses-dev libbsd-dev libmd-dev \
  nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libflatbuffers-dev; do
  read -r name version < <(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package")
  notice "$name" "$version" "/usr/share/doc/$package/copyright"
done
printf '\n\nIt also contains parts of the GNU C++ library, under the GCC Runtime Library Exception 3.1.\n'
