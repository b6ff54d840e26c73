#!/usr/bin/env bash
# Usage: portable-kit.sh FOLDER ARCHITECTURE
# Fills FOLDER with what the portable executable links against and Debian does not ship: glibc 2.28, and
# static libcurl and fmt. Their sources come from Debian, so libcurl has its security fixes. For another architecture than this
# machine's, it also unpacks Debian's libraries for that one.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

kit=$(realpath -m "$1") architecture=$2
recipe=$(dpkg-query -W libcurl4 libfmt-dev; cksum <"$0")
[[ -f $kit/recipe && $(<"$kit/recipe") == "$recipe" ]] && exit
command -v micromamba >/dev/null || die "glibc 2.28 comes from conda-forge, and micromamba is not on PATH"
rm -rf "${kit:?}"/{recipe,glibc,sources,lib,debian}
mkdir -p "$kit/sources" "$kit/lib"
cd "$kit/sources"

sysroot=sysroot_linux-64
[[ $architecture == amd64 ]] || sysroot=sysroot_linux-aarch64
micromamba create -yq -p "$kit/glibc" -c conda-forge --no-deps "$sysroot=2.28"

private_apt "$architecture"
"${APT[@]}" source curl fmtlib >/dev/null
if is_foreign "$architecture"; then
  "${APT[@]}" download lib{grpc,absl,protobuf,re2,c-ares,ssl,yaml,archive,zstd,edit,ncurses,bsd,md,fmt,curl4-openssl}-dev zlib1g-dev libfmt9
  for package in *.deb; do dpkg-deb --extract "$package" "$kit/debian"; done
fi
mapfile -t target < <(cross_options "$kit" "$architecture")

archive() { # SOURCE TARGET CMAKE_OPTION...
  echo "dev: building $1" >&2
  local flags="-O2 -DNDEBUG -w -fPIC -ffunction-sections -fdata-sections -ffile-prefix-map=$PWD=."
  flags+=" -fstack-protector-strong -D_FORTIFY_SOURCE=2"
  cmake -S "$1"-*/ -B "build/$1" -G Ninja -Wno-dev --no-warn-unused-cli --log-level=ERROR -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="$flags" -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$kit/lib" "${target[@]}" "${@:3}" >/dev/null
  cmake --build "build/$1" --target "$2" >/dev/null
}
# Debian's libcurl brings some 30 libraries, for protocols that Kubernetes does not speak.
archive curl libcurl -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_ZLIB=ON -DCURL_CA_{BUNDLE,PATH}=none \
  -D{BUILD_CURL_EXE,BUILD_TESTING,CURL_USE_LIBSSH2,CURL_USE_LIBPSL,USE_LIBIDN2}=OFF \
  -DCURL_DISABLE_{ALTSVC,COOKIES,DOH,HSTS,NETRC}=ON
archive fmtlib fmt -DFMT_{DOC,TEST}=OFF
echo "$recipe" >"$kit/recipe"
