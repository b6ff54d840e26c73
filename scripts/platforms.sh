#!/usr/bin/env bash
# Usage: platforms.sh [conda|macos]...
# The builds that are not Debian's own. conda is built and tested as on any other system. For macOS on arm64, every
# source is compiled with libc++, and nothing is linked or run.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
export SPARK_ON_K8S_LIBRARIES=conda

with_conda() (
  configure build/conda -DSOK_TESTS=ON -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O0 -DNDEBUG'
  cmake --build build/conda
  build/conda/unit-tests --gtest_brief=1
  install_tools
  SOK_BINARY=$PWD/build/conda/spark-on-k8s "$TOOLS/bin/python" -m pytest -q -m 'not cluster and not slow' --ignore tests/packages
)

for_macos() (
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
    -O0 -g0 -fno-sanitize=all -Wall -Wextra -Wno-nullability-completeness -Wno-missing-designated-field-initializers -DNDEBUG -DGRPC_USE_PROTO_LITE -DSOK_VERSION='"0"' \
    -Isrc -Iinclude -isystem build/conda/src/generated -idirafter "$LIBRARIES/include" -c {} -o {}.o
  echo "platforms: compiled $(find src -name '*.cpp' ! -name linux.cpp | wc -l) sources for macOS"
)

(($#)) || set -- conda macos
for platform in "$@"; do
  case $platform in
    conda) with_conda ;;
    macos) for_macos ;;
    *) die "no such platform: $platform" ;;
  esac
done
