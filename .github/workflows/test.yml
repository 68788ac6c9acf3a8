# The tests on the systems that .ci/run can only emulate or cross-compile for.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    container:
      image: debian:12
      # Some tests mount a small file system or make a network namespace, and queues need room.
      options: --privileged --init --shm-size 4g
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git bzip2
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test builds earlier releases
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory '*'
      - run: ./dev test
      - run: ./dev test package
      - run: ./dev test interfaces
      - run: ./dev test upgrade
      - run: ./dev test newest && ./dev test asan && ./dev test tsan
        if: runner.arch == 'X64'
      - run: ./dev test zip
        if: runner.arch == 'X64'
      - run: ./dev package linux image
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.runner }}
          path: build/release/packages/logchute*

  windows:
    runs-on: windows-2022
    timeout-minutes: 120 # vcpkg builds every dependency
    steps:
      - uses: actions/checkout@v4
      - run: >
          cmake -S . -B build -DCMAKE_UNITY_BUILD=ON
          --toolchain "$env:VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
          -DVCPKG_TARGET_TRIPLET=x64-windows-static-md -DVCPKG_MANIFEST_FEATURES=tests
      - run: cmake --build build --config Release --parallel
      - run: ctest --test-dir build -C Release --parallel 4 --output-on-failure --no-tests=error -LE peer
      - run: cpack --config build/CPackConfig.cmake -C Release
      - uses: actions/upload-artifact@v4
        with:
          name: packages-windows-msvc
          path: build/packages/logchute*

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: >
          brew install abseil boost cli11 fmt googletest ninja openssl@3 re2 spdlog tomlplusplus
          xxhash zstd
      - run: >
          cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON
          -DOPENSSL_ROOT_DIR="$(brew --prefix openssl@3)"
      - run: cmake --build build
      - run: ctest --test-dir build --parallel 3 --output-on-failure --no-tests=error -LE peer
