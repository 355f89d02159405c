name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

env:
  JOBS: 4

# All jobs run in Debian 12, since other releases of clang-format and clang-tidy judge differently.
jobs:
  checks:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # The cocotb example and synthesis need conda-forge's Verilator and Yosys, which the other jobs say
  # they have left out. This image is Debian 12 with micromamba.
  newer-tools:
    runs-on: ubuntu-latest
    container:
      image: mambaorg/micromamba:debian12
      options: --user root
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git xz-utils
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && 'test-full' || 'cosim' }}

  nightly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        target: [sanitize, analyse, fuzz, test-builds]
    env:
      # The other builds need micromamba.
      BUILDS: gcc-release gcc-debug clang-release clang-debug aarch64
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run ${{ matrix.target }}
