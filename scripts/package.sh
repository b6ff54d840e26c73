#!/usr/bin/env bash
# Usage: package.sh [FOLDER [amd64|arm64]]
# Leaves the wheel and the Debian packages in FOLDER (default: dist). The library's is only for this machine's architecture.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
umask 022

dist=$(realpath -m "${1:-dist}")
stage=$PWD/build/package
version=$(<VERSION)
architecture=${2:-$(dpkg --print-architecture)}
[[ $architecture == amd64 || $architecture == arm64 ]] || die "the architecture must be amd64 or arm64"

# Makes $stage/NAME ready to pack. Further fields for its control file come on standard input.
describe_deb() { # NAME
  local root=$stage/$1
  install -Dm644 "$stage/copyright" "$root/usr/share/doc/$1/copyright"
  mkdir "$root/DEBIAN"
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  cat "packaging/$1.control" - <(printf '%s\n' "Version: $version" "Architecture: $architecture" \
    "Maintainer: spark-on-k8s <packages@spark-on-k8s.invalid>" \
    "Installed-Size: $(du -sk "$root/usr" | cut -f1)") >"$root/DEBIAN/control"
}

stage_program() {
  local usr=$stage/spark-on-k8s/usr
  install -D "$PORTABLE" "$usr/bin/spark-on-k8s"
  cp -r "$stage/share" "$usr"
  gzip -9n "$usr/share/man/man1/spark-on-k8s.1"
  mv "$usr/share/zsh"/{site-functions,vendor-completions}
  describe_deb spark-on-k8s </dev/null
}

stage_library() {
  local root=$stage/libspark-on-k8s-dev
  cmake --build build --target spark_on_k8s
  cmake --install build --component library --prefix "$root/usr" --strip >/dev/null
  mkdir "$stage/debian"
  touch "$stage/debian/control" # dpkg-shlibdeps starts only where there is one
  (cd "$stage" && dpkg-shlibdeps -O "$root"/usr/lib/libspark_on_k8s.so."$version") |
    sed 's/^shlibs:Depends=/Depends: /' | describe_deb libspark-on-k8s-dev
  echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
}

install_debian dpkg-dev
install_tools
build_product
build_portable "$architecture"

rm -rf "$stage"
mkdir -p "$stage" "$dist"
cmake --install build --component manual --prefix "$stage" >/dev/null
packaging/notices.sh "$PORTABLE_KIT" >"$stage/THIRD-PARTY-NOTICES"
cat LICENSE "$stage/THIRD-PARTY-NOTICES" >"$stage/copyright"

stage_program
cp "$PORTABLE" "$stage/spark-on-k8s.wheel"
is_foreign "$architecture" || stage_library
for control in "$stage"/*/DEBIAN; do dpkg-deb --root-owner-group --build "${control%/*}" "$dist" >/dev/null; done
SOK_PORTABLE_WHEEL=yes "$TOOLS/bin/python" -m pip wheel -q . --wheel-dir "$dist" --no-build-isolation --no-deps --no-index \
  -Cwheel.tags="py3-none-manylinux_2_28_$(machine_of "$architecture")"
ls -1 "$dist"/*"$version"*
