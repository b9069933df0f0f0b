#!/usr/bin/env bash
# Builds the harnesses for ClusterFuzzLite or OSS-Fuzz, from the top of the sources. It takes $CXX,
# $CXXFLAGS and $LIB_FUZZING_ENGINE, and fills $OUT.
set -euo pipefail

work=${WORK:-$(mktemp -d)}
build=$work/regproof

# The runner has none of the builder's libraries, so fmt is compiled in. An empty set of flags for the
# build type leaves the service's own in force.
CXXFLAGS="$CXXFLAGS -DFMT_HEADER_ONLY" LDFLAGS="${LDFLAGS:-} -Wl,--as-needed" \
  cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER="$CXX" \
  -DREGPROOF_TESTS=OFF -DREGPROOF_FUZZERS=ON -DREGPROOF_FUZZING_ENGINE="$LIB_FUZZING_ENGINE"
cmake --build "$build" --target standalone-fuzzers

for binary in "$build"/regproof-fuzz-*; do
  name=$(basename "$binary")
  harness=${name#regproof-fuzz-}
  cp "$binary" "$OUT/"
  printf '[libfuzzer]\nmax_len = 131072\ntimeout = 25\n' >"$OUT/$name.options"
  if [[ -f corpus/seeds/$harness.dict ]]; then
    cp "corpus/seeds/$harness.dict" "$OUT/$name.dict"
  fi

  # A harness passes over the inputs that are not of its kind.
  seeds=(corpus/regressions)
  if [[ -d corpus/seeds/$harness ]]; then
    seeds+=("corpus/seeds/$harness")
  fi
  rm -f "$OUT/${name}_seed_corpus.zip"
  zip -qr "$OUT/${name}_seed_corpus.zip" "${seeds[@]}"
done
