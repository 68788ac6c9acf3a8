# shellcheck shell=bash
# Configures and builds a CMake preset. Source it; it only defines lists and functions.

libraries=(libspdlog-dev libfmt-dev libabsl-dev libboost1.81-dev libcli11-dev libre2-dev libssl-dev
  libxxhash-dev libzstd-dev zlib1g-dev libtomlplusplus-dev libgtest-dev libgmock-dev)
# shellcheck disable=SC2034 # the scripts that source this use it
library_packages=(g++ cmake ninja-build pkg-config "${libraries[@]}")

# configure PRESET [OPTION...]
configure() {
  cmake --preset "$@" -DCMAKE_UNITY_BUILD=ON --log-level=WARNING >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  # Ninja's default of two jobs more than there are cores only costs memory here.
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    ${1:+--target} "$@"
}
