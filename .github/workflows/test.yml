name: Test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      NO_COLOR: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build the single executable
        run: scripts/deno task compile --form executable
      - name: Check it, and run it as a service
        run: |
          dist/cliff self-check
          dist/cliff enable --no-env
          dist/cliff status
          dist/cliff disable
      - run: scripts/deno task check
      - run: scripts/deno task test
