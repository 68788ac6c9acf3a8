# shellcheck shell=bash
# Source it from a script whose first argument is a build folder. It moves to a new folder outside
# the checkout, which holds a copy of the outside project.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
built=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/package" "$work/project"
cd "$work" || exit

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

quietly() { "$@" >step.log 2>&1 || fail "$*: $(<step.log)"; }

pack() { quietly cpack --config "$built/CPackConfig.cmake" -G "$1" -B "$work/packages"; }

# Sets $prefix to the folder that holds the .tar.gz's files.
unpack_tar() {
  pack TGZ
  prefix=$work/unpacked
  mkdir "$prefix"
  tar -xzf packages/*.tar.gz -C "$prefix" --strip-components 1
}

# main_job APPLICATION LOGCHUTE...: the collector's file must be what spdlog's own sink wrote.
main_job() {
  rm -f collected.log
  quietly "${@:2}" run --file collected.log -- "$1" direct.log
  quietly diff direct.log collected.log
  local text
  text=$(tr -d '\r' <collected.log)
  [[ $text == \[*"] [orders] [info] order 42 filled"$'\n'*$'\n'"warning: C++17" ]] ||
    fail "$1 logged: $text"
}
