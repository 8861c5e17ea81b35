name: Set up cliff
description: Installs a pinned release of cliff, checks its checksum and puts it on PATH.

inputs:
  version:
    description: The release to install.
    default: 0.4.0
  sha256:
    description: >-
      The SHA-256 checksum that this platform's archive must have. The archive is always checked
      against the release's own SHA256SUMS too.
    default: ""
  release-url:
    description: >-
      Where the release is, as a GitHub repository's /releases or a folder on a web server. The
      default is this action's own repository.
    default: ""

runs:
  using: composite
  steps:
    - name: Install cliff
      shell: bash
      # Inputs reach the script as variables, so that the shell never reads one as code.
      env:
        CLIFF_VERSION: ${{ inputs.version }}
        CLIFF_SHA256: ${{ inputs.sha256 }}
        RELEASE_URL: ${{ inputs.release-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: |
        if [[ ! $CLIFF_VERSION =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
          printf 'version: expected one release, such as 0.4.0, but got %q\n' "$CLIFF_VERSION" >&2
          exit 1
        fi
        repository=${ACTION_REPOSITORY:-$GITHUB_REPOSITORY}
        export CLIFF_RELEASE_URL=${RELEASE_URL:-$GITHUB_SERVER_URL/$repository/releases}
        export CLIFF_INSTALL_DIR=$RUNNER_TEMP/cliff/bin
        PATH=$CLIFF_INSTALL_DIR:$PATH sh "$GITHUB_ACTION_PATH/install.sh"
        printf '%s\n' "$CLIFF_INSTALL_DIR" >>"$GITHUB_PATH"
