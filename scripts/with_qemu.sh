#!/usr/bin/env bash
# Runs a command, in which any process can start an ARM64 program as if it were a native one.
#
#   scripts/with_qemu.sh COMMAND...
set -euo pipefail
build=$(cd "$(dirname "$0")/.." && pwd)/build
formats=/proc/sys/fs/binfmt_misc
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

if [[ $1 != --register ]]; then
  [[ -e $formats/qemu-aarch64 ]] && exec "$@"
  # The registration holds only inside these namespaces.
  exec unshare --map-root-user --mount "$0" --register "$@"
fi
shift

if ! mount -t binfmt_misc none $formats; then
  echo "Before Linux 6.7, qemu must be registered for the whole machine. Install qemu-user-static." >&2
  exit 1
fi
# An ELF file whose machine is 0xb7. F opens qemu now, so that it works inside another root too.
any=$(printf '\\x00%.0s' {1..14})
printf ':arm64:M::\\x7fELF%s\\xb7\\x00:\\xff\\xff\\xff\\xff%s\\xff\\xff:%s:F' "$any" "$any" \
  "$build/qemu/usr/bin/qemu-aarch64-static" >$formats/register
# As root, the tests would try to act as other users, which do not exist here.
exec unshare --map-user=1000 --map-group=1000 "$@"
