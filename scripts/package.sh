#!/usr/bin/env bash
# Makes the packages for one target in build/release/packages, and prints their paths.
#
#   scripts/package.sh linux|image|arm64|arm64-image|windows
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh
# shellcheck source=scripts/build.sh
source scripts/build.sh

packages=build/release/packages

# pack PRESET GENERATOR
pack() {
  cpack --config "build/$1/CPackConfig.cmake" -G "$2" -B "build/$1/cpack" >/dev/null
  mkdir -p $packages
  find "build/$1/cpack" -maxdepth 1 -type f -printf "$packages/%f\n" -exec mv {} $packages \;
}

# portable_tar PRESET PROCESSOR LIBRARIES_ROOT
portable_tar() {
  local glibc=$PWD/build/glibc-2.28-$2
  need_conda "$glibc" --no-deps "sysroot_linux-${2#x86_}=2.28"
  need_sources fmtlib spdlog
  configure "$1" -DLOGCHUTE_PORTABLE_SYSROOT="$glibc/$2-conda-linux-gnu/sysroot"
  build "$1" installed_files portable >&2
  scripts/licenses.sh "build/$1/licenses" "$3" GCC=gcc-12-base
  pack "$1" TGZ
}

native_tar() {
  need_packages "${library_packages[@]}" dpkg-dev file
  portable_tar release "$(uname -m)" /
}

arm64_tar() {
  need_packages cmake ninja-build pkg-config g++-aarch64-linux-gnu qemu-user
  ARCHITECTURE=arm64 need_unpacked build/arm64-libraries "${libraries[@]}" libabsl20220623 libfmt9 \
    libre2-9 libspdlog1.10 libssl3 libxxhash0 libzstd1 zlib1g
  portable_tar arm64 aarch64 build/arm64-libraries
}

windows_zip() {
  need_packages "${library_packages[@]}" googletest g++-mingw-w64-x86-64-posix clang lld
  need_sources abseil
  need_re2_source
  scripts/windows_libraries.sh "$PWD/build/windows-package-libraries"
  configure windows-package
  build windows-package >&2
  # The sources are Debian's newest, and the packages on this machine may be older.
  need_unpacked build/windows-licenses "${libraries[@]}" libre2-9
  scripts/licenses.sh build/windows-package/licenses build/windows-licenses GCC=gcc-12-base \
    MinGW-w64=mingw-w64-common
  pack windows-package ZIP
}

# with_image FUNCTION CONTEXT_FOLDER
with_image() {
  local tar
  tar=$("$1")
  echo "$tar"
  scripts/image.sh "$tar" "$2"
}

shopt -s inherit_errexit
case ${1-} in
  linux)
    native_tar
    pack release DEB
    ;;
  image) with_image native_tar build/release/image ;;
  arm64) arm64_tar ;;
  arm64-image) with_image arm64_tar build/arm64/image ;;
  windows) windows_zip ;;
  *)
    echo "There is no package called '${1-}'. Choose linux, image, arm64, arm64-image or windows." >&2
    exit 2
    ;;
esac
