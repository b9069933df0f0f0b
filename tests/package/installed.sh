#!/usr/bin/env bash
# installed.sh SOURCES BUILD prefix|deb
# Installs regproof, moves the installation, and uses it as a program and as a library.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

if [[ $3 == deb ]]; then
  need dpkg-deb dpkg-shlibdeps file
  cpack --config "$build/CPackConfig.cmake" -B made
  dpkg-deb --field made/*.deb Depends >depends
  expect depends libz3
  dpkg-deb --extract made/*.deb root
  mv root/usr moved
else
  cmake --install "$build" --prefix first >/dev/null
  mv first moved
fi

find moved -xtype l -o -type l -lname '/*' >links
[[ ! -s links ]] || fail "links that lead out of the installation: $(cat links)"
if grep -rIlF -e "$sources/" -e "$build/" moved; then
  fail "those files name the folder of the sources or of the build"
fi

regproof=$work/moved/bin/regproof
"$regproof" check moved/share/regproof/examples/scan.vega10.w64.aco
if [[ -e $build/regproof-fuzz-pipeline ]]; then
  "$regproof" fuzz --time 1 --jobs 3 --seed 1 >summary
  expect summary '^0 findings'
  seed=$(sha1sum <"$sources/corpus/seeds/parsers/store.vega10.w64.aco")
  [[ -e campaign/corpus/parsers/${seed%% *} ]] || fail "the installed seeds were not used"
fi

# The adapter's sources are all there, and reach the first header of Mesa's.
if [[ -e $build/regproof-mesa-fuzzer ]]; then
  mkdir -p mesa/src/amd/{common,compiler}
  echo 26.1.0 | tee mesa/VERSION >mesa/src/amd/common/meson.build
  echo '#include <the rest of Mesa>' >mesa/src/amd/compiler/aco_ir.h
  XDG_CACHE_HOME=$work "$regproof" fuzz --mesa mesa 2>messages && fail "half a tree was built"
  expect messages "'the rest of Mesa' file not found"
fi

cp -r moved/share/doc/regproof/example .
# Each installed header must find all that it includes.
(cd moved/include && find regproof -name '*.h' -printf '#include <%p>\n') >>example/embed.cpp
cmake -S example -B built -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build built
built/embed >lowered.rp
expect lowered.rp '^stage lowered'
expect lowered.rp 'export .*v\[0:2\]'

# The example of each release compiles as it was.
for example in "$sources"/tests/released/*/example; do
  rm -rf built
  cmake -S "$example" -B built -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
  cmake --build built
  built/embed | cmp - lowered.rp
done
