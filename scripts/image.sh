#!/usr/bin/env bash
# Makes a container image from a portable .tar.gz, with packaging/Containerfile.
#
#   scripts/image.sh PACKAGE.tar.gz CONTEXT_FOLDER
#
# The image is saved beside the package, as PACKAGE-image.tar.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

package=$1
context=$2
IFS=- read -r _ version _ processor <<<"$(basename "$package" .tar.gz)"
architecture=$([[ $processor == aarch64 ]] && echo arm64 || echo amd64)

need_packages buildah
debian=build/image-files-$architecture
ARCHITECTURE=$architecture need_unpacked "$debian" libc6 tzdata ca-certificates

work=$(mktemp -d)
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
trap '"${buildah[@]}" rmi --all >/dev/null; rm -rf "$work"' EXIT
umask 022

system=$work/system
mkdir -p "$system"/{etc/ssl/certs,tmp,usr/share,var/lib/dpkg/status.d}
cp -a "$debian"/lib* "$system"
cp -a "$debian"/usr/share/{doc,zoneinfo} "$system/usr/share"
cp -a /usr/share/common-licenses "$system/usr/share"
# Not this machine's bundle, which may have private authorities in it.
awk 1 "$debian"/usr/share/ca-certificates/mozilla/*.crt >"$system/etc/ssl/certs/ca-certificates.crt"
printf '%s\n' root:x:0:0::/: logchute:x:1000:1000::/var/lib/logchute: >"$system/etc/passwd"
printf '%s\n' root:x:0: logchute:x:1000: >"$system/etc/group"
# Security scanners read the versions from here.
for deb in "$debian"/.apt/*.deb; do
  dpkg-deb --field "$deb" >"$system/var/lib/dpkg/status.d/$(dpkg-deb --field "$deb" Package)"
done
# Any user may write to these, since a pod can choose its own.
install -d -m 1777 "$system"/{tmp,var/lib/logchute,var/log/logchute}

rm -rf "$context"
mkdir -p "$context"
tar -cf "$context/system.tar" -C "$system" --owner 0 --group 0 --numeric-owner .
tar -xf "$package" -C "$context" --strip-components 1 --wildcards '*/bin/logchute'
tar -xf "$package" -C "$context" --strip-components 4 --wildcards '*/share/doc/logchute/licenses'

image=${package%.tar.gz}-image.tar
rm -f "$image"
"${buildah[@]}" build --quiet --isolation chroot --arch "$architecture" --tag logchute \
  --label "org.opencontainers.image.version=$version" --file packaging/Containerfile "$context" >/dev/null
"${buildah[@]}" push --quiet logchute "docker-archive:$image:localhost/logchute:$version"
echo "$image"
