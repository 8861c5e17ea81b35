name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: test "$(scripts/deno task cliff --version)" = "cliff ${GITHUB_REF_NAME#v}"
      - run: scripts/deno task test
      - run: scripts/deno task release --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases"
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist/release

  try:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - name: Install this platform's executable, which runs its self-check, and use it
        run: |
          CLIFF_RELEASE_URL="file://$PWD" CLIFF_INSTALL_DIR="$PWD/bin" sh install.sh
          env -i HOME="$RUNNER_TEMP" bin/cliff demo
          bin/cliff enable --no-env
          bin/cliff status
          bin/cliff disable

  publish:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
