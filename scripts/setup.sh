# shellcheck shell=bash
# Installing and building, for ./dev and its scripts, which run in the repository's root.

# Python with PySpark, pytest and the linters. It is shared by all checkouts.
TOOLS=${SPARK_ON_K8S_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/spark-on-k8s/tools}

BUILD_PACKAGES=(g++ cmake ninja-build pkg-config default-jdk-headless libcurl4-openssl-dev libssl-dev zlib1g-dev
  libwslay-dev libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libflatbuffers-dev
  flatbuffers-compiler libcli11-dev nlohmann-json3-dev libyaml-dev libtomlplusplus-dev libfmt-dev libzstd-dev)
TOOL_PACKAGES=(python=3.12 'pandas<3' pyarrow grpcio grpcio-status googleapis-common-protos zstandard
  pytest pytest-timeout pyyaml ruff mypy pip scikit-build-core ipykernel nbformat jupyter_client)
TOOL_PYPI=(pyspark-client==4.3.0 uv)

die() { echo "dev: $*" >&2; exit 1; }

install_debian() { # PACKAGE...
  local package missing=() as_root=()
  command -v apt-get >/dev/null || { echo "dev: not Debian; assuming that the equivalents exist of: $*" >&2; return; }
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_tools() {
  [[ -f $TOOLS/packages && $(<"$TOOLS/packages") == "${TOOL_PACKAGES[*]} ${TOOL_PYPI[*]}" ]] && return
  command -v micromamba >/dev/null || die "the tests' Python tools come from conda-forge, and micromamba is not on PATH"
  [[ ! -d $TOOLS/conda-meta ]] || rm -rf "$TOOLS"
  micromamba create -yq -p "$TOOLS" -c conda-forge "${TOOL_PACKAGES[@]}"
  "$TOOLS/bin/python" -m pip install -q "${TOOL_PYPI[@]}"
  echo "${TOOL_PACKAGES[*]} ${TOOL_PYPI[*]}" >"$TOOLS/packages"
}

# Each layer compiles as one unit, since most of a file's time goes to the same headers.
configure() { # FOLDER CMAKE_OPTION...
  install_debian "${BUILD_PACKAGES[@]}"
  cmake -S . -B "$1" -G Ninja -DCMAKE_UNITY_BUILD=ON --log-level=WARNING "${@:2}" >/dev/null
}

build_product() {
  configure build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
  cmake --build build --target spark-on-k8s
}

# The executable of the wheel and the .deb, as build/portable/spark-on-k8s.
PORTABLE_KIT=$PWD/build/portable-kit
build_portable() {
  install_debian "${BUILD_PACKAGES[@]}"
  packaging/portable-kit.sh "$PORTABLE_KIT"
  configure build -DSOK_PORTABLE_KIT="$PORTABLE_KIT"
  build_product
  cmake --build build --target portable
}
