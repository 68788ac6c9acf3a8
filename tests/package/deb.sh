#!/usr/bin/env bash
# Installs, upgrades, removes and purges the .deb with dpkg. It does that in an overlay on this
# machine's root, which only this script sees, so the machine itself does not change.
#
#   tests/package/deb.sh BUILD_FOLDER
set -euo pipefail
if ((EUID != 0)) || ! unshare --mount true; then
  echo "skipped: installing the .deb, since only root can mount an overlay"
  exit
fi
[[ ${2-} == --private-mounts ]] || exec unshare --mount "$0" "$1" --private-mounts
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

pack DEB
mkdir layers system
mount -t tmpfs none layers
mkdir layers/{changes,work}
mount -t overlay -o lowerdir=/,upperdir=layers/changes,workdir=layers/work none system
trap 'umount --recursive "$work"/{system,layers}; rm -rf --one-file-system "$work"' EXIT
mount -t tmpfs -o mode=755 none system/run # so the scripts see no running systemd
mount -t proc none system/proc
touch system/dev/null
mount --bind /dev/null system/dev/null
rm -f system/var/lib/man-db/auto-update # indexing the manual pages would take most of the time
cp packages/*.deb system/run/package.deb

inside() { chroot system env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"; }
install_deb() { quietly inside dpkg --install /run/package.deb; }
as_service() { inside setpriv --reuid logchute --regid logchute --init-groups "$@"; }

# expect TEXT COMMAND...
expect() {
  local said
  said=$("${@:2}" 2>&1) || true
  [[ $said == "$1" ]] || fail "${*:2}: expected '$1', and got '$said'"
}

# Each file, folder, link, user and group that has logchute in its name.
traces() {
  (cd layers/changes && find . -name '*logchute*' ! -type c -prune | sort)
  find system/run -name '*logchute*'
  grep -h logchute system/etc/{passwd,group,shadow,gshadow} | cut -d: -f1 | sort -u
}

inside dpkg --purge logchute &>/dev/null # this machine may have it installed
install_deb
expect $'logchute:logchute 2775\nlogchute:logchute 750\nlogchute:logchute 750' \
  inside stat --format '%U:%G %a' /run/logchute /var/log/logchute /var/lib/logchute
[[ $(inside ldconfig --print-cache) == *liblogchute_c.so.1* ]] || fail "ldconfig has not run"
quietly inside getent group logchute-tail
quietly inside test -f /usr/share/doc/logchute/copyright
quietly inside grep '^ExecStart=/usr/bin/logchute ' /usr/lib/systemd/system/logchute.service
expect disabled inside systemctl is-enabled logchute
quietly inside systemctl enable logchute

echo '# edited' >>system/etc/logchute.toml
install_deb
expect enabled inside systemctl is-enabled logchute
quietly inside dpkg --remove logchute
quietly grep '# edited' system/etc/logchute.toml
expect '' find system/etc/systemd system/usr/{bin,lib/systemd} -name '*logchute*'
quietly inside dpkg --purge logchute
expect '' traces

# A purge keeps logs, and their owner.
install_deb
quietly as_service logchute send --queue /run/logchute/queue --group logchute 'worth keeping'
quietly as_service logchute collect --config /etc/logchute.toml --transient
quietly inside dpkg --purge logchute
quietly grep 'worth keeping' system/var/log/logchute/all.log
expect logchute inside stat --format %U /var/log/logchute/all.log
quietly inside test ! -e /etc/logchute.toml
echo "passed: installing and removing the .deb"
