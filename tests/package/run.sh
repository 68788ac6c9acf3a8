#!/usr/bin/env bash
# Builds an outside project against the installed package and against a git URL, and runs the main
# job with each. The git URL gives the last commit, not the working tree.
#
#   tests/package/run.sh BUILD_FOLDER
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/prefix" >/dev/null
cp -r "$root/tests/package" "$work/project"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# try NAME [CMAKE_OPTION...]
try() {
  local name=$1 build=$work/$1
  shift
  {
    cmake -S "$work/project" -B "$build" -G Ninja "$@" && cmake --build "$build"
  } >"$build.log" 2>&1 || fail "$name does not build: $(<"$build.log")"
  local text
  text=$("$work/prefix/bin/logchute" run --file - -- "$build/app")
  [[ $text == \[*"] [orders] [info] order 42 filled"$'\n'"warning: C++17" ]] ||
    fail "$name logged: $text"
  echo "passed: $name"
}

try installed -DCMAKE_PREFIX_PATH="$work/prefix"

try header-only -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DLOGCHUTE_SPDLOG_TARGET=spdlog::spdlog_header_only
[[ $(ldd "$work/header-only/app") != *libspdlog* ]] || fail "header-only links libspdlog"

try git-url -DGIT_URL="file://$root" -DGIT_TAG="$(git -C "$root" rev-parse HEAD)" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{absl,CLI11,OpenSSL,re2,GTest}=ON
! grep -E -- '-Wconversion|/collector/|logchute-src/tests/' "$work/git-url/compile_commands.json" ||
  fail "an embedding project got our warning flags, collector or tests"
