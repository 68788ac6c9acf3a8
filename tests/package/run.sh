#!/usr/bin/env bash
# Unpacks the packages outside the checkout, builds an outside project in each supported way, and
# runs the main job with each. The git URL gives the last commit, not the working tree.
#
#   tests/package/run.sh BUILD_FOLDER PREFIX_OF_ANOTHER_SPDLOG [CHECK...]
set -euo pipefail
other=$(cd "$2" && pwd)
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
shift 2

# try NAME PREFIX [CMAKE_OPTION...]
try() {
  quietly cmake -S project -B "$1" -G Ninja -Dlogchute_ROOT="$2" "${@:3}"
  quietly cmake --build "$1"
  main_job "$1/app" "$2/bin/logchute"
}

# The sink alone needs no Abseil.
check_tar() { try tar "$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_absl=ON; }

# logs_its_crash PROGRAM
logs_its_crash() {
  rm -f crash.log
  ! (ulimit -c 0 && "$prefix/bin/logchute" run --file crash.log -- "$1" 2>/dev/null) ||
    fail "$1 did not crash"
  quietly grep 'uncaught exception std::runtime_error: out of stock' crash.log
  quietly grep -E '^  #[0-9]+ main ' crash.log
}

# try_crash NAME [CMAKE_OPTION...]
try_crash() {
  quietly cmake -S project -B "$1" -G Ninja -Dlogchute_ROOT="$prefix" -DCRASH=ON "${@:2}"
  quietly cmake --build "$1" --target crash
  logs_its_crash "$1/crash"
}

check_crash_handler() {
  try_crash handler
  try_crash handler-component -DCOMPONENTS=crash_handler
  try_crash handler-git-url -DGIT_URL="file://$root" -DGIT_TAG="$(git -C "$root" rev-parse HEAD)"

  ! cmake -S project -B no-abseil -Dlogchute_ROOT="$prefix" -DCOMPONENTS=crash_handler \
    -DCMAKE_DISABLE_FIND_PACKAGE_absl=ON &>said.txt || fail "the handler was found without Abseil"
  quietly grep 'It needs Abseil' said.txt

  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
    pkg-config --cflags --libs logchute-crash-handler)
  quietly c++ -std=c++17 project/crash.cpp "${flags[@]}" -o crash-by-pkg-config
  logs_its_crash ./crash-by-pkg-config
}

check_own_collector() {
  quietly cmake -S project -B own -G Ninja -Dlogchute_ROOT="$prefix" -DCOMPONENTS=collector \
    -DDESKTOP="$root/examples/desktop.cpp"
  quietly cmake --build own --target desktop
  [[ $(ldd own/desktop) != *lib@(ssl|re2|zstd).* ]] || fail "the collector needs shared libraries"
  ! (ulimit -c 0 && unset XDG_STATE_HOME &&
    HOME=$work/home LOGCHUTE_QUEUE=$work/own.queue own/desktop || exit) &>/dev/null ||
    fail "desktop did not crash"
  for _ in {1..600}; do
    [[ $(ls home/.local/state/notes/crashes 2>/dev/null) ]] && break
    sleep 0.1
  done
  quietly grep -r 'saving title=shopping list' home/.local/state/notes/crashes
}

check_deb() {
  pack DEB
  quietly apt-get install --simulate --no-install-recommends "$work"/packages/*.deb
  [[ $(dpkg-deb --field packages/*.deb Depends) == *libssl3* ]] || fail "the .deb lacks Depends"
  dpkg-deb --extract packages/*.deb system
  try deb "$work/system/usr" -DCMAKE_CXX_COMPILER=clang++
}

check_header_only() {
  try header-only "$prefix" -DLOGCHUTE_SPDLOG_TARGET=spdlog::spdlog_header_only
  [[ $(ldd header-only/app) != *libspdlog* ]] || fail "header-only links libspdlog"
}

check_pkg_config() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs logchute)
  quietly c++ -std=c++17 project/app.cpp "${flags[@]}" -o by-pkg-config
  main_job ./by-pkg-config "$prefix/bin/logchute"
}

check_thread_sanitizer() {
  local flags collector
  read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs logchute)
  quietly c++ -std=c++17 -fsanitize=thread "$root/tests/package/threads.cpp" "${flags[@]}" -o threads
  "$prefix/bin/logchute" collect --queue "$work/threads.queue" --file /dev/null 2>/dev/null &
  collector=$!
  local status=0
  ./threads "$work/threads.queue" || status=$?
  kill "$collector" && wait "$collector"
  ((status == 0)) || fail "a program that is built with ThreadSanitizer exits with $status"
}

check_other_spdlog() {
  local minor
  minor=$(awk '$2 == "SPDLOG_VER_MINOR" { print $3 }' "$other/include/spdlog/version.h")
  [[ $(ldd "$prefix/bin/logchute") != *"libspdlog.so.1.$minor "* ]] ||
    fail "the collector has the same spdlog as $other"
  # That spdlog may need the newer C++ library that lies beside it.
  try other-spdlog "$prefix" -DCMAKE_PREFIX_PATH="$other" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$other/lib -Wl,-rpath,$other/lib"
  quietly grep "spdlog 1.$minor\$" collected.log
  if ((minor >= 14)); then
    quietly grep -F '[info] [user:ada] in the default pattern' collected.log
    quietly grep -Fx '<user:grace> changed within the second' collected.log
  fi
}

check_unseen_spdlog() { "$root/tests/package/unseen_spdlog.sh" "$built"; }

check_git_url() {
  try git-url "$prefix" -DGIT_URL="file://$root" -DGIT_TAG="$(git -C "$root" rev-parse HEAD)" \
    -DCMAKE_DISABLE_FIND_PACKAGE_{absl,CLI11,OpenSSL,re2,GTest}=ON -DBUILD_SHARED_LIBS=ON
  [[ $(ldd git-url/app) == *liblogchute_sink.so* ]] || fail "BUILD_SHARED_LIBS has no effect"
  ! grep -E -- '-Wconversion|/collector/|logchute-src/tests/' git-url/compile_commands.json ||
    fail "an embedding project got our warning flags, collector or tests"
}

unpack_tar
[[ $(ldd "$prefix/bin/logchute") != *"$built/"* ]] || fail "the command needs the build folder"

(($#)) || set -- tar deb header_only pkg_config thread_sanitizer other_spdlog unseen_spdlog git_url \
  crash_handler own_collector
for check; do
  "check_$check"
  echo "passed: $check"
done
