#!/usr/bin/env bash
# Gathers the licence and the version of each library that the packages contain.
#
#   scripts/licenses.sh FOLDER ROOT NAME=DEBIAN_PACKAGE...
#
# The libraries' packages are installed or unpacked in ROOT. The arguments name the compiler's
# runtime libraries, which are installed on this machine.
set -euo pipefail
folder=$1
root=$2
shift 2

libraries=(Abseil=libabsl-dev Boost=libboost1.81-dev CLI11=libcli11-dev fmt=libfmt-dev
  OpenSSL=libssl-dev RE2=libre2-9 spdlog=libspdlog-dev 'toml++=libtomlplusplus-dev'
  xxHash=libxxhash-dev zlib=zlib1g-dev zstd=libzstd-dev)

# add ROOT NAME=DEBIAN_PACKAGE
add() {
  local name=${2%=*} documents=$1/usr/share/doc/${2#*=} version
  cp "$documents/copyright" "$folder/$name.txt"
  version=$(zcat "$documents/changelog.Debian.gz" | sed -n '1s/.*(\(.*\)).*/\1/p')
  printf '%-12s%s\n' "$name" "$version"
}

rm -rf "$folder"
mkdir -p "$folder/common-licenses"
cp "$(dirname "$0")/../LICENSE" "$folder/logchute.txt"
{
  echo "logchute is built with these libraries, from Debian. Each has its licence in NAME.txt."
  echo "Where that file refers to /usr/share/common-licenses, see common-licenses in this folder."
  echo
  for library in "${libraries[@]}"; do add "$root" "$library"; done
  for library; do add / "$library"; done
} >"$folder/README"

grep -ohE '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' "$folder"/*.txt | sort -u |
  xargs cp --target-directory "$folder/common-licenses"
