name: Newest agents

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scenario:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      NO_COLOR: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the namespace that keeps the agents off the network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the scenario on the newest published versions
        shell: bash
        run: scripts/deno task test:agents --latest | tee "$RUNNER_TEMP/results.txt"
      - name: Show the results, with the notes and tools that no row knows
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' "$RUNNER_TEMP/results.txt" >> "$GITHUB_STEP_SUMMARY"
