#!/usr/bin/env bash
# Builds static OpenSSL, zlib and zstd with MinGW, from Debian's sources. The ready-made DLLs that
# the tests use would need Microsoft's Visual C++ runtime on each user's machine.
#
#   scripts/windows_libraries.sh PREFIX
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

prefix=$1
sources=$PWD/build/sources
toolchain=$PWD/cmake/toolchains/windows.cmake
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

need_packages make perl libz-mingw-w64-dev
need_sources openssl libzstd
mkdir -p "$prefix"/{include,lib,work/openssl}

cp --update /usr/x86_64-w64-mingw32/include/{zconf,zlib}.h "$prefix/include"
cp --update /usr/x86_64-w64-mingw32/lib/libz.a "$prefix/lib"

cmake -S "$sources/libzstd/build/cmake" -B "$prefix/work/zstd" -G Ninja --toolchain "$toolchain" \
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
  -DZSTD_{BUILD_PROGRAMS,BUILD_SHARED,LEGACY_SUPPORT}=OFF >/dev/null
cmake --build "$prefix/work/zstd" --parallel "$jobs" --target install >/dev/null

[[ -f $prefix/lib/libssl.a ]] && exit
echo "Building OpenSSL for Windows" >&2
cd "$prefix/work/openssl"
# It loads no configuration and no module, since any user might create the folder for those.
[[ -f Makefile ]] || "$sources/openssl/Configure" mingw64 CC=gcc-posix -O2 -w \
  --cross-compile-prefix=x86_64-w64-mingw32- --prefix="$prefix" --libdir=lib \
  --openssldir='C:/Program Files/Common Files/SSL' \
  no-{autoload-config,dso,engine,legacy,module,shared,tests} \
  no-{cmp,cms,comp,ct,dtls,srp,ts} >/dev/null
make --jobs "$jobs" install_dev >/dev/null
