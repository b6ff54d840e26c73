#!/usr/bin/env bash
# Usage: platforms.sh conda|libc++|macos
# The builds that are not Debian's own.
#   conda    builds as on any other system, and runs the quick tests
#   libc++   the same, with the standard library of macOS
#   macos    compiles every source for macOS on arm64; nothing is linked or run
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
export SPARK_ON_K8S_LIBRARIES=conda

build_and_test() { # FOLDER CMAKE_OPTION...
  configure "$1" -DSOK_TESTS=ON -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O0 -DNDEBUG' "${@:2}"
  cmake --build "$1" --target spark-on-k8s unit-tests
  "$1/unit-tests" --gtest_brief=1
  install_tools
  SOK_BINARY=$PWD/$1/spark-on-k8s "$TOOLS/bin/python" -m pytest -q -m 'not cluster and not slow'
}

# On Linux, conda-forge builds with libstdc++. That suits gRPC and libcurl, whose interfaces are C. The libraries with
# a C++ interface are built again from Debian's sources, but for fmt, whose headers are enough, and RapidCheck,
# whose tests are left out.
build_for_libcxx() ( # KIT CMAKE_OPTION...
  recipe=$(dpkg-query -W protobuf-compiler; cat "$LIBRARIES/packages"; cksum <"$0")
  [[ -f $1/recipe && $(<"$1/recipe") == "$recipe" ]] && exit
  rm -rf "$1"
  mkdir -p "$1/sources"
  cd "$1/sources"
  private_apt "$(dpkg --print-architecture)"
  "${APT[@]}" source protobuf googletest >/dev/null
  for name in protobuf googletest; do
    echo "dev: building $name" >&2
    PATH=$LIBRARIES/bin:$PATH cmake -S "$name"-*/ -B "build/$name" -G Ninja --log-level=ERROR \
      -DCMAKE_POLICY_VERSION_MINIMUM=3.10 -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_C_COMPILER=clang -DCMAKE_INSTALL_PREFIX="$1" \
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$1/lib" -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_CXX_FLAGS_RELEASE='--no-default-config -w -O0 -DNDEBUG' -DBUILD_SHARED_LIBS=OFF -Dprotobuf_BUILD_TESTS=OFF "${@:2}" >/dev/null
    "$LIBRARIES/bin/ninja" --quiet -C "build/$name" "$([[ $name == protobuf ]] && echo libprotobuf-lite || echo install)"
  done
  cp -r protobuf-*/src/google "$1/include"
  echo "$recipe" >"$1/recipe"
)

with_libcxx() {
  install_debian dpkg-dev protobuf-compiler
  conda_environment "$LIBRARIES" "${CONDA_PACKAGES[@]}"
  conda_environment "$CACHE/libcxx" libcxx-devel
  local kit=$PWD/build/libcxx-kit flags
  flags="-nostdinc++ -isystem $CACHE/libcxx/include/c++/v1 -I$kit/include -DFMT_HEADER_ONLY"
  flags+=$(printf ' --system-header-prefix=%s' google/ gtest/ gmock/)
  local options=(-DCMAKE_CXX_FLAGS="$flags" -DCMAKE_EXE_LINKER_FLAGS="-stdlib=libc++ -L$CACHE/libcxx/lib -Wl,-rpath,$CACHE/libcxx/lib -lc++ -lc++abi")
  build_for_libcxx "$kit" "${options[@]}"
  build_and_test build/libcxx "${options[@]}" -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON -DPROTOC=/usr/bin/protoc \
    -DARCHIVE_protobuf-lite="$kit/lib/libprotobuf-lite.a" -DGTest_DIR="$kit/lib/cmake/GTest" -DSOK_PROPERTY_TESTS=OFF
}

for_macos() {
  configure build/conda -DSOK_TESTS=ON
  cmake --build build/conda --target sok_generated sok_driver
  conda_environment "$CACHE/zig" zig
  local layer out=$PWD/build/macos
  mkdir -p "$out"
  for layer in src/*/; do
    find "$PWD/$layer" -name '*.cpp' ! -name linux.cpp -printf '#include "%p"\n' | sort >"$out/$(basename "$layer").cpp"
  done
  cp build/conda/src/generated/*.cc build/conda/src/driver/assets.cpp "$out"
  # The libraries' headers are the same on each system. They come last, so that none of Linux's own is taken.
  find "$out" -name '*.cpp' -o -name '*.cc' | xargs -P "$(nproc)" -I{} "$CACHE/zig/bin/zig" c++ -target aarch64-macos.13.3 -std=c++20 \
    -O0 -g0 -fno-sanitize=all -Wall -Wextra -Wno-nullability-completeness -Wno-missing-designated-field-initializers -DNDEBUG -DSOK_VERSION='"0"' \
    -Isrc -Iinclude -isystem build/conda/src/generated -idirafter "$LIBRARIES/include" -c {} -o {}.o
  echo "platforms: compiled $(find src -name '*.cpp' ! -name linux.cpp | wc -l) sources for macOS"
}

case ${1:-} in
  conda) build_and_test build/conda ;;
  libc++) with_libcxx ;;
  macos) for_macos ;;
  *) die "usage: platforms.sh conda|libc++|macos" ;;
esac
