#!/usr/bin/env bash
# Unpacks the Windows package outside the checkout, builds an outside project against it with MinGW,
# and runs the main job under Wine. scripts/cross.sh has built the package and started Wine.
#
#   tests/package/zip.sh BUILD_FOLDER [--complete]
#
# --complete is for the package that is shipped, which must need no DLL but Windows' own.
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

pack ZIP
quietly cmake -E tar -xf packages/*.zip
mv logchute-* unpacked

quietly cmake -S project -B outside -G Ninja --toolchain "$root/cmake/toolchains/windows.cmake" \
  -Dlogchute_ROOT="$work/unpacked" -DLOGCHUTE_SPDLOG_TARGET= \
  -DCMAKE_CXX_FLAGS="-isystem $built/borrowed -DSPDLOG_FMT_EXTERNAL -DFMT_HEADER_ONLY -Wa,-mbig-obj"
quietly cmake --build outside

unset WINEPATH # the package must bring its own DLLs
main_job 'outside\app.exe' /usr/lib/wine/wine64 unpacked/bin/logchute.exe
if [[ ${2-} == --complete ]]; then
  PYTHONPATH=$root/tests/stream:$root/tests/forward PACKAGE=$work/unpacked \
    LOGCHUTE=unpacked/bin/logchute.exe python3 -B "$root/tests/package/zip_test.py"
fi
echo "passed: zip"
