# shellcheck shell=bash
# Installs what a task needs and the machine lacks. Source it; it only defines functions.

# need_packages PACKAGE...: Debian packages.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so going on as if it had the likes of: $*" >&2
    return 0
  fi
  for package; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing the missing packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # Tasks that run side by side take turns, since `apt-get update` does not wait for its lock.
  local apt=(flock --close /var/lib/apt "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  "${apt[@]}" update >&2 && "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_unpacked FOLDER PACKAGE...: the files of Debian packages, which are not installed. The
# packages are for $ARCHITECTURE, if that is set.
need_unpacked() (
  local package folder apt=(apt-get -qq -o "APT::Sandbox::User=$(id -un)")
  folder=$(realpath --canonicalize-missing "$1")
  shift
  [[ -f $folder/.packages && $(<"$folder/.packages") == "$*" ]] && return
  command -v dpkg-deb >/dev/null || return 0

  echo "Unpacking into $folder: $*" >&2
  rm -rf "$folder"
  mkdir -p "$folder/.apt/partial"
  cd "$folder/.apt" || exit
  if [[ ${ARCHITECTURE-} ]]; then
    apt+=(-o "APT::Architecture=$ARCHITECTURE" -o "APT::Architectures=$ARCHITECTURE"
      -o "Dir::State::lists=$PWD" -o "Dir::Cache=$PWD" -o Dir::State::status=/dev/null)
    "${apt[@]}" update
  fi
  "${apt[@]}" download "$@"
  for package in ./*.deb; do dpkg-deb --extract "$package" ..; done
  echo "$*" >../.packages
)

# need_conda PREFIX PACKAGE...: an environment at PREFIX with these conda-forge packages.
need_conda() {
  local prefix=$1
  shift
  # Written last, so that an install that was cut short is made again.
  local receipt=$prefix/.packages
  [[ -f $receipt && $(<"$receipt") == "$*" ]] && return 0

  if ! command -v micromamba >/dev/null; then
    echo "Cannot install $* from conda-forge: micromamba is not on the PATH. Install it first." >&2
    return 1
  fi
  echo "Installing from conda-forge into $prefix: $*" >&2
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" >&2 && echo "$*" >"$receipt"
}

# need_sources PACKAGE...: the upstream sources of Debian packages, in build/sources. The list of
# source packages is kept there too, so that the machine's own settings stay as they are.
need_sources() (
  local package lock folder=$PWD/build/sources
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$folder/list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
  need_packages xz-utils
  mkdir -p "$folder"
  exec {lock}<"$folder" && flock "$lock" # tasks that run side by side take turns
  for package; do
    [[ -d $folder/$package ]] && continue
    echo "Fetching Debian's source of $package" >&2
    mkdir -p "$folder/lists/partial" "$folder/draft"
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
      sort -u >"$folder/list"
    "${apt[@]}" update
    (cd "$folder" && "${apt[@]}" source --download-only "$package")
    tar -xf "$folder/$package"_*.orig.tar.?z -C "$folder/draft" --strip-components=1
    mv "$folder/draft" "$folder/$package"
  done
)

# Debian leaves the generated tables out of RE2's source, and makes them from its own Unicode data.
need_re2_source() (
  need_packages perl python3-six unicode-data
  need_sources re2
  cd build/sources/re2/re2 || exit
  [[ -f perl_groups.cc ]] && return
  sed -i 's|^_UNICODE_DIR = .*|_UNICODE_DIR = "/usr/share/unicode"|' unicode.py
  /usr/bin/python3 make_unicode_casefold.py >unicode_casefold.cc
  /usr/bin/python3 make_unicode_groups.py >unicode_groups.cc
  perl make_perl_groups.pl >draft && mv draft perl_groups.cc
)
