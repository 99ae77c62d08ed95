# What takes too long for every change: all mutants, larger bounds, and seeds that no run has had.
name: weekly
on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  deep:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        command:
          - ci/test mutants
          - ci/test coverage
          - ci/test model deep
          - ci/test sim 1000000 "$GITHUB_RUN_ID"
          - RC_PARAMS="seed=$GITHUB_RUN_ID max_size=250 max_success=20000" ci/test props
          - ci/test soak 30
    steps:
      - uses: actions/checkout@v4
      - run: ${{ matrix.command }}
