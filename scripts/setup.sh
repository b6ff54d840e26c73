# shellcheck shell=bash
# Installing and building, for ./dev and its scripts, which run in the repository's root.

# Python with PySpark, pytest and the linters. It is shared by all checkouts.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/spark-on-k8s
TOOLS=${SPARK_ON_K8S_TOOLS:-$CACHE/tools}
# Off Debian, or with SPARK_ON_K8S_LIBRARIES=conda, the compiler and the libraries are conda-forge's, which needs no root.
LIBRARIES=$CACHE/libraries
CONDA_PACKAGES=(clangxx cmake ninja pkg-config 'openjdk=17' maven libgrpc libprotobuf libcurl openssl zlib zstd libedit fmt
  libarchive nlohmann_json cli11 yaml tomlplusplus flatbuffers gtest gmock rapidcheck)

BUILD_PACKAGES=(g++ cmake ninja-build pkg-config default-jdk-headless maven libcurl4-openssl-dev libssl-dev zlib1g-dev
  libgrpc-dev libprotobuf-dev protobuf-compiler libflatbuffers-dev
  flatbuffers-compiler libcli11-dev nlohmann-json3-dev libyaml-dev libtomlplusplus-dev libfmt-dev libzstd-dev libedit-dev
  libarchive-dev)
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

conda_environment() { # FOLDER PACKAGE...
  [[ -f $1/packages && $(<"$1/packages") == "${*:2}" ]] && return
  command -v micromamba >/dev/null || die "$2 comes from conda-forge, and micromamba is not on PATH"
  [[ ! -d $1/conda-meta ]] || rm -rf "$1"
  micromamba create -yq -p "$1" -c conda-forge "${@:2}"
  echo "${*:2}" >"$1/packages"
}

install_tools() {
  conda_environment "$TOOLS" "${TOOL_PACKAGES[@]}"
  [[ -f $TOOLS/from-pypi && $(<"$TOOLS/from-pypi") == "${TOOL_PYPI[*]}" ]] && return
  "$TOOLS/bin/python" -m pip install -q "${TOOL_PYPI[@]}"
  echo "${TOOL_PYPI[*]}" >"$TOOLS/from-pypi"
}

# Each layer compiles as one unit, since most of a file's time goes to the same headers.
configure() { # FOLDER CMAKE_OPTION...
  local libraries=()
  if [[ ${SPARK_ON_K8S_LIBRARIES:-} == conda ]] || ! grep -qsx 'ID=debian' /etc/os-release; then
    conda_environment "$LIBRARIES" "${CONDA_PACKAGES[@]}"
    export PATH=$LIBRARIES/bin:$PATH PKG_CONFIG_PATH=$LIBRARIES/lib/pkgconfig JAVA_HOME=$LIBRARIES/lib/jvm
    libraries=(-DCMAKE_CXX_COMPILER="$LIBRARIES/bin/clang++" -DCMAKE_PREFIX_PATH="$LIBRARIES" -DCMAKE_MAKE_PROGRAM="$LIBRARIES/bin/ninja"
      -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DCMAKE_OSX_DEPLOYMENT_TARGET=13.3)
  else
    install_debian "${BUILD_PACKAGES[@]}"
  fi
  cmake -S . -B "$1" -G Ninja -DCMAKE_UNITY_BUILD=ON --log-level=WARNING ${libraries[@]+"${libraries[@]}"} "${@:2}" >/dev/null
}

build_product() {
  configure build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
  cmake --build build --target spark-on-k8s
}

is_foreign() { [[ $1 != $(dpkg --print-architecture) ]]; }
machine_of() { if [[ $1 == arm64 ]]; then echo aarch64; else echo x86_64; fi; }

# Sets APT to an apt-get that has Debian's sources and works in the current folder. It uses a private list of the
# machine's own mirrors, so that the machine's apt settings stay as they are.
private_apt() { # ARCHITECTURE
  local release
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  mkdir -p lists/partial
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep -E " $release(-security)? main$" | sort -u >sources.list
  APT=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
  if is_foreign "$1"; then
    sed "p; s/^deb-src/deb [arch=$1]/" -i sources.list
    APT+=(-o APT::Architecture="$1" -o APT::Architectures="$1" -o Dir::State::status=/dev/null)
  fi
  "${APT[@]}" update
}

# CMake's options for another architecture, one a line.
cross_options() { # KIT ARCHITECTURE
  is_foreign "$2" || return 0
  local triple
  triple=$(machine_of "$2")-linux-gnu
  printf '%s\n' -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="${triple%%-*}" -DCMAKE_C_COMPILER="$triple-gcc" \
    -DCMAKE_CXX_COMPILER="$triple-g++" -DCMAKE_PREFIX_PATH="$1/debian/usr" -DCMAKE_{C,CXX}_FLAGS="-Wno-psabi -isystem $1/debian/usr/include/$triple"
}

# The executable of the wheel and the .deb. It sets PORTABLE to its path, and PORTABLE_KIT.
build_portable() { # ARCHITECTURE
  local architecture=$1 folder=build cross
  install_debian "${BUILD_PACKAGES[@]}"
  if is_foreign "$architecture"; then
    install_debian "g++-$(machine_of "$architecture" | tr _ -)-linux-gnu"
    folder=build/$architecture
  fi
  PORTABLE_KIT=$PWD/$folder/portable-kit PORTABLE=$folder/portable/spark-on-k8s
  packaging/portable-kit.sh "$PORTABLE_KIT" "$architecture"
  mapfile -t cross < <(cross_options "$PORTABLE_KIT" "$architecture")
  configure "$folder" -DSOK_PORTABLE_KIT="$PORTABLE_KIT" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' "${cross[@]}"
  cmake --build "$folder" --target portable
  [[ -x $PORTABLE ]]
}
