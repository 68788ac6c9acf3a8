#!/bin/sh
# Makes the collector one object file whose symbols cannot collide with an application's. The
# application may have its own Boost, CLI11, toml++ or spdlog, of another version.
#
#   prelink.sh NM OBJCOPY READELF LINK_COMMAND...
#
# LINK_COMMAND is the command with which CMake would link a program. This script joins that
# command's object files and static libraries into its output file, OUTPUT. Shared libraries cannot
# be joined, so they are listed in OUTPUT.libraries.
set -eu
nm=$1 objcopy=$2 readelf=$3
shift 3

output='' previous='' libraries=''
for word; do
  shift
  [ "$previous" != -o ] || output=$word
  [ "$previous" != -Xlinker ] || word=-Wl,$word
  previous=$word
  case $word in
    # Leave out these libraries: the application links its own through logchute::sink.
    */liblogchute_*.so* | */libspdlog*.so*) ;;
    *.so | *.so.[0-9]*)
      # Prefer the name that has the ABI's version, such as libz.so.1.
      soname=$(LC_ALL=C "$readelf" --dynamic "$word" | sed -n 's/.*soname: \[\(.*\)\]/\1/p')
      [ ! -f "$(dirname "$word")/$soname" ] || word=$(dirname "$word")/$soname
      libraries="$libraries$word;"
      ;;
    -l* | -pthread) libraries="$libraries$word;" ;;
    -Wl,--start-group | -Wl,--end-group) set -- "$@" "$word" ;;
    # These options are only for a whole program.
    -Wl,* | -Xlinker | -pie | -rdynamic | -static* | -s | -fuse-ld=mold | -fsanitize=* | --coverage) ;;
    *) set -- "$@" "$word" ;;
  esac
done
printf %s "$libraries" >"$output.libraries"
"$@" -r -nostdlib

# Rename each symbol by adding the suffix ".logchute". Debuggers still understand such names. Making
# the symbols local would not be enough: the linker would still keep only one copy of each inline
# function, chosen by its name.
"$nm" --defined-only --portability "$output" |
  awk '$2 ~ /[A-Zun]/ && $1 !~ /^(\.|logchute_collector_entry$)/ && !seen[$1]++ {
         print $1, $1 ".logchute"
       }' >"$output.symbols"
"$objcopy" --redefine-syms="$output.symbols" "$output"
