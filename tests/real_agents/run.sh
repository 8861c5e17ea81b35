#!/bin/sh
# Installs the pinned agents outside the checkout, then tests with them where only loopback exists.
set -eu

packages="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5
  @mariozechner/pi-coding-agent@0.73.1 @qwen-code/qwen-code@0.24.4 @google/gemini-cli@0.72.0"
AGENTS_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/cliff/agents-$(echo "$packages" | cksum | cut -d' ' -f1)
export AGENTS_DIR

if [ ! -e "$AGENTS_DIR/installed" ]; then
  # shellcheck disable=SC2086 # one word a package
  npm install --prefix "$AGENTS_DIR" --ignore-scripts --no-audit --no-fund --loglevel error $packages
  touch "$AGENTS_DIR/installed"
fi
deno install --quiet

[ "$(id -u)" = 0 ] || as_root=--map-root-user
exec unshare --net ${as_root:+"$as_root"} sh -c 'ip link set lo up && exec "$@"' sh \
  deno test -A --no-check --cached-only tests/real_agents "$@"
