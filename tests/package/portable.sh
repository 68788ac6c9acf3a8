#!/usr/bin/env bash
# Unpacks the portable .tar.gz, and runs portable_test.py on it with mounts of its own.
#
#   tests/package/portable.sh BUILD_FOLDER [UNITTEST OPTION...]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

unpack_tar
mkdir roots tmp
cd tmp
PACKAGE=$prefix ORDERS=$built/portable-demo/orders ROOTS=$work/roots TMPDIR=$work/tmp \
  SYSROOT=$(sed -n 's/^LOGCHUTE_PORTABLE_SYSROOT:.*=//p' "$built/CMakeCache.txt") \
  PYTHONPATH=$root/tests/stream:$root/tests/forward \
  unshare --map-root-user --mount python3 -B "$root/tests/package/portable_test.py" "${@:2}"
echo "passed: portable"
