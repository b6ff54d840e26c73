#!/usr/bin/env bash
# Usage: lint.sh [fix]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

install_debian "${BUILD_PACKAGES[@]}" clang clang-format clang-tidy shellcheck libgtest-dev libgmock-dev librapidcheck-dev
install_tools
files() { git ls-files --cached --others --exclude-standard -- "$@"; }
mapfile -t formatted < <(files '*.cpp' '*.h' '*.proto')
mapfile -t java < <(files '*.java')
mkdir -p build && cmake -DPURPOSES=format -DOUTPUT=build/format.classpath -P src/driver/jars.cmake
java_format() { java -jar "$(<build/format.classpath)" "$@" "${java[@]}"; }
mapfile -t scripts < <({ files '*.sh'; files | xargs grep -lIm1 '^#!.*sh$' | grep -vE '\.(md|py|cpp)$'; } | sort -u)

if [[ ${1:-} == fix ]]; then
  clang-format -i "${formatted[@]}"
  java_format --replace
  "$TOOLS/bin/ruff" format -q
  "$TOOLS/bin/ruff" check -q --fix
fi
clang-format --dry-run --Werror "${formatted[@]}"
java_format --dry-run --set-exit-if-changed
shellcheck --external-sources "${scripts[@]}"
"$TOOLS/bin/ruff" format --check -q
"$TOOLS/bin/ruff" check -q
mapfile -t typed < <(files '*.py' ':!tests')
((${#typed[@]} == 0)) || "$TOOLS/bin/mypy" --strict "${typed[@]}"

# One unit for each layer; the header filter in .clang-tidy reaches the files that it includes.
configure build/lint -DCMAKE_CXX_COMPILER=clang++ -DSOK_TESTS=ON
cmake --build build/lint --target sok_generated >/dev/null
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json | grep -vE '/sok_(wire|driver)\.dir/' |
  xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p build/lint --config-file=.clang-tidy 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "lint: no findings"
