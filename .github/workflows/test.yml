name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The adapters are lavapipe, which the test command installs, WARP, and a virtual Metal device.
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --no-self-update
      # Most of the time goes on compiling wgpu, and on lavapipe compiling kernels.
      - uses: actions/cache@v4
        with:
          path: |
            target
            ~/.cache/mesa_shader_cache*
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'shaders/**') }}
          restore-keys: ${{ runner.os }}-
      - run: cargo +stable xtask test --no-fail-fast
