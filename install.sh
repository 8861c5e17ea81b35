#!/bin/sh
# Installs cliff as ~/.local/bin/cliff, or removes it with --uninstall. Needs no root and no Node.
#
#   CLIFF_INSTALL_DIR   another folder to install into
#   CLIFF_RELEASE_URL   install this platform's archive from there; CLIFF_VERSION pins one
#   CLIFF_SHA256        the checksum that the archive must have, whatever its release says
#   CLIFF_GIT_URL       build from a clone of this repository
#
# With neither, it builds the checkout that it stands in. The whole script is one block, which a
# shell runs only once it has all of it, so a truncated download does nothing.
{
  set -eu

  # `deno task release` fills this in.
  published_url=''
  runtime=.cliff-runtime

  say() { printf '%s\n' "$*"; }

  fail() {
    say "install.sh: $*" >&2
    exit 1
  }

  platform() {
    case $(uname -s) in
      Linux) os=linux ;;
      Darwin) os=darwin ;;
      *) fail "unknown platform $(uname -s): cliff runs on Linux and macOS" ;;
    esac
    case $(uname -m) in
      x86_64 | amd64) say "$os-x64" ;;
      aarch64 | arm64) say "$os-arm64" ;;
      *) fail "unknown platform $(uname -m): cliff runs on x64 and arm64" ;;
    esac
  }

  download() {
    if command -v curl >/dev/null; then
      curl -fsSL -o "$2" "$1"
    else
      wget -q -O "$2" "$1"
    fi || fail "could not download $1"
  }

  sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1
  }

  # Runs the new program with nothing of the user's: no variable, no home and no project.
  new_cliff() (
    mkdir -p "$work/scratch"
    cd "$work/scratch"
    exec env -i HOME="$PWD" TMPDIR="$PWD" PATH=/usr/bin:/bin ../new/cliff "$@"
  )

  # Whether the new program works. If it does not, what it said is shown.
  passes_check() {
    say "Checking the new cliff…"
    installed=$(new_cliff --version 2>/dev/null) || installed=''
    case $installed in
      # These releases have no self-check, so their demo stands in for it.
      'cliff 0.'[123].*) check=demo proof='These are excerpts' ;;
      *) check=self-check proof='works on this machine' ;;
    esac
    new_cliff "$check" >"$work/check" 2>&1 && grep -q "$proof" "$work/check" && return
    sed 's/^/  /' "$work/check" >&2
    return 1
  }

  refuse() { fail "the new cliff failed its check, so nothing was installed or replaced"; }

  # Each of the three sources leaves a program that has passed its check in $work/new.
  from_release() {
    url=${1%/}
    version=${CLIFF_VERSION-}
    version=${version#v}
    case $url in
      */releases) if [ "$version" ]; then url=$url/download/v$version; else url=$url/latest/download; fi ;;
    esac
    download "$url/SHA256SUMS" "$work/sums"
    archive=''
    while read -r sum name || [ "$sum" ]; do
      name=$(say "$name" | tr -d '*\r')
      # shellcheck disable=SC2254 # no version matches any
      case $name in cliff-${version:-*}-"$target".tar.gz) archive=$name expected=$sum ;; esac
    done <"$work/sums"
    [ "$archive" ] || fail "$url has no archive for $target${version:+ of version $version}"
    download "$url/$archive" "$work/archive"
    actual=$(sha256 "$work/archive")
    [ "$actual" = "$expected" ] ||
      fail "the SHA-256 checksum of $archive is not the one in SHA256SUMS"
    [ "$actual" = "$(say "${CLIFF_SHA256:-$actual}" | tr A-F a-f)" ] ||
      fail "the SHA-256 checksum of $archive is $actual, not the one that you pinned"
    mkdir "$work/new"
    tar -xzf "$work/archive" -C "$work/new" || fail "could not unpack $archive"
    passes_check || refuse
  }

  from_git() {
    git clone --quiet -- "$1" "$work/source" || fail "could not clone $1"
    from_checkout "$work/source"
  }

  from_checkout() {
    [ -f "$1/scripts/build/compile.ts" ] ||
      fail "found no checkout of cliff to build; set CLIFF_RELEASE_URL or CLIFF_GIT_URL"
    say "Building cliff…"
    build "$1"
    passes_check && return
    [ ! -d "$work/new/$runtime" ] || refuse
    say "The single executable failed its check, so cliff is built as a bundle with a private copy of Deno."
    build "$1" --form bundle
    passes_check || refuse
  }

  build() {
    checkout=$1
    shift
    sh "$checkout/scripts/deno" task compile --out "$work/new" "$@" >/dev/null ||
      fail "the build failed"
  }

  # The old program works until the last rename, and a running one keeps the files that it has open.
  put_in_place() {
    mkdir -p "$folder" || fail "cannot create $folder"
    [ ! -d "$folder/cliff" ] || fail "$folder/cliff is a folder"
    staged=$folder/.cliff-new.$$
    for file in "$work/new/$runtime"/*; do
      [ -f "$file" ] || continue
      mkdir -p "$folder/$runtime"
      cp "$file" "$staged" || fail "cannot write to $folder"
      mv -f "$staged" "$folder/$runtime/${file##*/}"
    done
    cp "$work/new/cliff" "$staged" || fail "cannot write to $folder"
    # What the outgoing launcher names stays, for any command that is starting just now.
    for file in "$folder/$runtime"/*; do
      grep -qsF " ${file##*/}" "$staged" "$folder/cliff" || rm -f "$file"
    done
    mv -f "$staged" "$folder/cliff"
  }

  advise() {
    found=$(command -v cliff || true)
    case :$PATH: in
      *:"$folder":* | *:"$folder"/:*) ;;
      *) say "$folder is not on your PATH. Add it in your shell profile." ;;
    esac
    if [ "$found" ] && ! cmp -s "$found" "$folder/cliff"; then
      say "Another cliff, $found, shadows this one on your PATH. Remove it, or put $folder first."
    fi
    say "$1"
  }

  install() {
    target=$(platform)
    work=$(mktemp -d)
    staged=$work
    trap 'rm -rf "$work" "$staged"' EXIT
    trap 'exit 130' HUP INT TERM
    if [ "${CLIFF_RELEASE_URL-}" ]; then
      from_release "$CLIFF_RELEASE_URL"
    elif [ "${CLIFF_GIT_URL-}" ]; then
      from_git "$CLIFF_GIT_URL"
    elif [ "$published_url" ]; then
      from_release "$published_url"
    else
      from_checkout "$(dirname -- "$0")"
    fi
    next='Try: cliff demo'
    [ ! -e "$folder/cliff" ] || next='If the service is enabled, run: cliff restart'
    put_in_place
    say "Installed $installed as $folder/cliff."
    advise "$next"
  }

  uninstall() {
    if [ ! -e "$folder/cliff" ]; then
      say "There is no cliff in $folder."
      return
    fi
    "$folder/cliff" disable --all || fail "could not disable the service, so nothing was removed"
    rm -rf "${folder:?}/cliff" "${folder:?}/$runtime"
    say "Removed $folder/cliff. Its store is still in ${XDG_STATE_HOME:-$HOME/.local/state}/cliff."
  }

  folder=${CLIFF_INSTALL_DIR:-$HOME/.local/bin}
  case $folder in
    /*) ;;
    \~/*) folder=$HOME/${folder#??} ;;
    *) folder=$PWD/$folder ;;
  esac
  folder=${folder%/}

  case ${1-} in
    '') install </dev/null ;;
    --uninstall) uninstall </dev/null ;;
    *)
      say "install.sh: unknown argument $1; expected none, or --uninstall" >&2
      exit 2
      ;;
  esac
}
