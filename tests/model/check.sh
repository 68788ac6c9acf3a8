#!/bin/sh
# Checks queue.pml with Spin:  check.sh FLAG...
# With a BUG_ flag, it succeeds only if an assertion fails.
set -eu

model=$(cd "$(dirname "$0")" && pwd)/queue.pml
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case $* in
  *BUG_*) verdict='assertion violated' optimise=-O0 ;;  # found long before a compiler could help
  *) verdict='errors: 0' optimise=-O1 ;;
esac
for flag; do
  set -- "$@" "-D$flag"
  shift
done

spin "$@" -a "$model"
cc "$optimise" -w -DSAFETY -DNOREDUCE -o pan pan.c
# -E: a halted writer never reaches its end. -b: a search that is cut off is an error.
./pan -E -b -n -m100000 -w23 | tee report
grep -q "$verdict" report
if [ "$verdict" = 'errors: 0' ] && grep -q 'Search not completed' report; then exit 1; fi
