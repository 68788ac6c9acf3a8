#!/usr/bin/env bash
# Builds the libFuzzer targets in tests/fuzz with Clang, and runs each from a fixed seed.
#
#   scripts/fuzz.sh [SECONDS_EACH [TARGET...]]
#
# What they learn stays in build/fuzz/corpus for the next run. An input that fails is saved in
# build/fuzz; give it to the target as its argument to see the failure again.
set -euo pipefail

cd "$(dirname "$0")/.."
seconds=${1:-5}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
  mapfile -t targets < <(basename -s .cpp tests/fuzz/*_fuzzer.cpp)
fi

build=build/fuzz
cmake -S tests/fuzz -B $build -G Ninja -DCMAKE_CXX_COMPILER=clang++ --log-level=WARNING
cmake --build $build --target "${targets[@]}"

# In memory, for speed. A target that fails cannot tidy up after itself.
TMPDIR=$(mktemp -d -p /dev/shm)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target"
  if ! "$build/$target" -seed=1 -max_total_time="$seconds" -timeout=60 -len_control=10 \
    -artifact_prefix="$build/$target-" "$build/corpus/$target" 2>"$build/$target.log"; then
    tail -n 60 "$build/$target.log" >&2
    exit 1
  fi
  echo "$target: $(tail -n 1 "$build/$target.log")"
done
