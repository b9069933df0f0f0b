#!/usr/bin/env bash
# Fails if a mutant's patch no longer applies. It changes no file.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
status=0
for file in "$here"/*.patch; do
  if ! patch --dry-run --silent --force --fuzz=0 --strip=1 --directory="$here/../.." --input="$file"; then
    echo "$file no longer applies: make the same fault in today's code" >&2
    status=1
  fi
done
exit $status
