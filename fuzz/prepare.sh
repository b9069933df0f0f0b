# shellcheck shell=bash
# Shared by fuzz/run, tests/run and .ci/run: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${REGPROOF_BUILD_DIR:-$root/build}

has_apt() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "There is no sudo here. As root, run: $*" >&2
    exit 2
  fi
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

update_package_lists() {
  if [[ -z ${lists_are_fresh:-} ]]; then
    as_root apt-get update -qq >&2 || echo "Going on with the package lists as they are." >&2
    lists_are_fresh=yes
  fi
}

install_packages() {
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing ${missing[*]}" >&2
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  fi
}

# Sets clang_version to 19, or on a release without that to the nearest one that it has.
choose_clang() {
  is_installed clang-19 || update_package_lists
  for clang_version in 19 20 21 22 18; do
    if is_installed "clang-$clang_version" ||
      apt-get install --simulate "clang-$clang_version" >/dev/null 2>&1; then
      return
    fi
  done
  echo "This release has no clang from 18 to 22. Install one, and name it in REGPROOF_CXX." >&2
  exit 2
}

# Sets compiler and linker.
install_dependencies() {
  linker=()
  compiler=${REGPROOF_CXX:-}
  if ! has_apt; then
    cat >&2 <<END
This is not Debian or Ubuntu, so nothing is installed for you. The build needs CMake 3.22, Ninja,
clang 19 with its sanitizer and libFuzzer runtimes, llvm-symbolizer, and the development packages
of Z3, fmt, CLI11, nlohmann-json, libmd, jemalloc, GoogleTest with GoogleMock, and Google Benchmark.
To build a tree of Mesa, python3 needs mako and yaml. The plug-in for llc needs the headers of LLVM 22.
END
    compiler=${compiler:-$(command -v clang++-19 || echo clang++)}
    return
  fi
  local packages=(cmake ninja-build libz3-dev libfmt-dev libcli11-dev nlohmann-json3-dev
    patch libmd-dev libjemalloc-dev libgtest-dev libgmock-dev libbenchmark-dev python3-mako python3-yaml)
  if [[ -z $compiler ]]; then
    choose_clang
    compiler=clang++-$clang_version
    # llvm-N has the symbolizer, without which a crash has no function in its signature.
    packages+=("clang-$clang_version" "libclang-rt-$clang_version-dev" "llvm-$clang_version"
      "lld-$clang_version")
    linker=(-DCMAKE_EXE_LINKER_FLAGS="${LDFLAGS:-} -fuse-ld=lld")
  fi
  # For the plug-in that watches llc. Not every release has it.
  is_installed llvm-22-dev || update_package_lists
  if apt-get install --simulate llvm-22-dev >/dev/null 2>&1; then
    packages+=(llvm-22-dev)
  fi
  install_packages "${packages[@]}"
}

# configure [CMAKE_OPTION...]. A folder that is already configured keeps its compiler and options.
configure() {
  if [[ ! -f $build/build.ninja && ! -f $build/Makefile ]]; then
    cmake -S "$root" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER="$compiler" "${linker[@]}" "$@" >&2
  elif (($# > 0)); then
    cmake -S "$root" -B "$build" "$@" >&2
  fi
}

# compile [TARGET]
compile() {
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${1:-all}" >&2
}
