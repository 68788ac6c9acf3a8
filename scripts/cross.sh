#!/usr/bin/env bash
# Builds for another target, and runs the tests there if it can.
# Further arguments go to ctest. docs/internals/testing.md says what each target shows.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/build.sh
source scripts/build.sh

common=(cmake ninja-build googletest libspdlog-dev libfmt-dev libxxhash-dev)

# need_collector_libraries PRESET CONDA_PLATFORM
need_collector_libraries() {
  need_packages libboost1.81-dev libcli11-dev libtomlplusplus-dev
  need_sources abseil
  need_re2_source
  need_conda "$PWD/build/$1-libraries" --platform "$2" --no-deps openssl=3.6 zstd zlib libzlib
}

build_all() {
  configure "$1"
  build "$1"
}

# One wineserver for all the tests saves seconds on each. It serves only this Wine prefix.
start_wine() {
  # The preloader keeps Linux from putting a heap, now and then, at an address that Wine needs.
  need_packages wine wine64 wine64-preloader
  export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml='
  export LC_ALL=C.UTF-8 # Wine spells file names in the locale's encoding
  unset DISPLAY WAYLAND_DISPLAY
  mkdir -p "$WINEPREFIX"
  stop_wine
  trap stop_wine EXIT
  # Wine's daemons would keep the pipes of whatever started them open.
  if ! boot_wine </dev/null &>build/wine.log; then
    echo "Wine did not start; see build/wine.log" >&2
    return 1
  fi
}

# The Wine session that creates a prefix cannot start services.
boot_wine() {
  if [[ ! -f $WINEPREFIX/system.reg ]]; then
    /usr/lib/wine/wine64 wineboot || return
  fi
  # With no display, only this driver lets a program make a window.
  /usr/lib/wine/wine64 reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f || return
  stop_wine
  wineserver -p && /usr/lib/wine/wine64 wineboot
}

stop_wine() {
  wineserver --kill || true # it fails if none is running
  wineserver --wait
}

ctest_under_qemu() {
  local left_out
  left_out=$(grep '^[a-z]' tests/not_under_qemu.txt | paste -sd '|')
  scripts/with_qemu.sh ctest --preset arm64 --exclude-regex "$left_out" "$@"
}

target=${1-}
shift || true
case $target in
  windows)
    need_packages "${common[@]}" g++-mingw-w64-x86-64-posix clang lld
    need_collector_libraries windows win-64
    build_all windows
    start_wine
    ctest --preset windows "$@"
    tests/package/zip.sh build/windows
    ;;
  zip)
    need_packages openssl python3
    scripts/package.sh windows
    start_wine
    tests/package/zip.sh build/windows-package --complete
    ;;
  macos)
    need_packages "${common[@]}" g++ clang libabsl-dev libre2-dev libssl-dev libzstd-dev zlib1g-dev
    need_conda "$PWD/build/zig" zig=0.15
    CONDA_OVERRIDE_OSX=14.4 need_collector_libraries macos osx-arm64
    export PATH=$PWD/build/zig/bin:$PATH ZIG_GLOBAL_CACHE_DIR=$PWD/build/zig-cache
    build_all macos
    need_unpacked build/libcxx-16 libc++-16-dev
    tests/package/oldest_xcode.sh build/libcxx-16/usr/lib/llvm-16/include/c++/v1
    echo "Compiled and linked for macOS. None of that was run."
    echo "Now its ways of locking and taking storage, on Linux:"
    build_all like-macos
    ctest --preset like-macos "$@"
    ;;
  arm64 | arm64-core)
    need_packages openssl python3 tzdata
    need_unpacked build/qemu qemu-user-static
    scripts/package.sh arm64
    programs=({portable,product}_test)
    if [[ $target == arm64 ]]; then
      programs+=({config,deaths,fields,files,forward,journal,levels,logger,ordinary,stream,watch}_test)
      build arm64
    else
      build arm64 "${programs[@]}"
    fi
    cp build/arm64/{portable/,}bin/logchute # the tests run the program that is shipped
    scripts/with_qemu.sh tests/package/portable.sh build/arm64
    ctest_under_qemu --label-regex "^($(printf '%s\n' "${programs[@]}" | paste -sd '|'))$" "$@"
    if [[ $target == arm64 ]]; then
      ctest_under_qemu --tests-regex \
        '^(query_|structured_|stream_(access|delivery|protocol|tail)|forward_(reply|trust))' "$@"
    fi
    ;;
  i686)
    need_packages "${common[@]}" g++ g++-i686-linux-gnu
    build_all i686
    build_all portable
    # The 32-bit tests start 64-bit child processes, and the other way round.
    LOGCHUTE_TEST_PEER=$PWD/build/i686/bin/portable_test ctest --preset portable "$@"
    LOGCHUTE_TEST_PEER=$PWD/build/portable/bin/portable_test ctest --preset i686 "$@"
    ;;
  *)
    echo "usage: scripts/cross.sh windows|zip|macos|arm64|arm64-core|i686 [CTEST OPTION...]" >&2
    exit 2
    ;;
esac
