#!/bin/sh
# Installs the pinned agents outside the checkout, then tests with them where only loopback exists.
set -eu

packages="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5
  @mariozechner/pi-coding-agent@0.73.1 @qwen-code/qwen-code@0.24.4 @google/gemini-cli@0.72.0"
pi_version=1.10.0
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cliff
AGENTS_DIR=$cache/agents-$(echo "$packages" | cksum | cut -d' ' -f1)
CURRENT_PI_DIR=$cache/pi-$pi_version
export AGENTS_DIR CURRENT_PI_DIR

if [ ! -e "$AGENTS_DIR/installed" ]; then
  # shellcheck disable=SC2086 # one word a package
  npm install --prefix "$AGENTS_DIR" --ignore-scripts --no-audit --no-fund --loglevel error $packages
  touch "$AGENTS_DIR/installed"
fi

# The current pi needs Node 22, and its command has the same name as the old one's.
if [ ! -e "$CURRENT_PI_DIR/installed" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "These tests need micromamba, to install Node 22 for pi." >&2
    exit 1
  fi
  rm -rf "$CURRENT_PI_DIR"
  micromamba create --yes --quiet --prefix "$CURRENT_PI_DIR/node" --channel conda-forge 'nodejs=22'
  PATH=$CURRENT_PI_DIR/node/bin:$PATH npm install --prefix "$CURRENT_PI_DIR" --ignore-scripts \
    --no-audit --no-fund --loglevel error "@earendil-works/pi-coding-agent@$pi_version"
  touch "$CURRENT_PI_DIR/installed"
fi
deno install --quiet

[ "$(id -u)" = 0 ] || as_root=--map-root-user
exec unshare --net ${as_root:+"$as_root"} sh -c 'ip link set lo up && exec "$@"' sh \
  deno test -A --no-check --cached-only tests/real_agents "$@"
