# shellcheck shell=bash disable=SC2034
# The start of each script here: it works in a temporary folder, which goes with it.
set -euo pipefail

sources=$(realpath "$1")
build=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "Skipped: $*" >&2
  exit 77
}

need() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || skip "$program is not installed"
  done
}

# expect FILE PATTERN
expect() {
  grep -Eq -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(cat "$1")"
}
