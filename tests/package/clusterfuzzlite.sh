#!/usr/bin/env bash
# Runs .clusterfuzzlite/build.sh under the variables of its container, then each binary as the
# service would. CXXFLAGS is added to the flags of the service, and WORK keeps the build.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need zip unzip
[[ -e $build/regproof-fuzz-pipeline ]] || skip "built without libFuzzer"

mkdir out
CXXFLAGS="-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
-fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link ${CXXFLAGS:-}" \
  LIB_FUZZING_ENGINE=-fsanitize=fuzzer OUT=$work/out WORK=${WORK:-$work/scratch} \
  env --chdir="$sources" bash -eu .clusterfuzzlite/build.sh

[[ -s out/regproof-fuzz-parsers.dict ]] || fail "no dictionary"
for options in out/*.options; do
  binary=${options%.options}
  name=$(basename "$binary")
  if ldd "$binary" | grep -E 'libfmt|libz3|libmd'; then
    fail "$name needs a library that the service's runner lacks"
  fi
  flags=()
  mapfile -t flags < <(sed -n 's/^\(.*\) = \(.*\)/-\1=\2/p' "$options")
  [[ ! -e $binary.dict ]] || flags+=(-dict="$binary.dict")
  unzip -q "${binary}_seed_corpus.zip" -d "$name"
  "$binary" "${flags[@]}" -seed=1 -runs=2000 "$name" 2>"$name.log" || fail "$(grep -v '^#' "$name.log")"
  expect "$name.log" '^#[0-9]+\s+NEW'
  echo "$name: $(grep DONE "$name.log")"
done
