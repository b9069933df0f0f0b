name: Fuzz nightly
on:
  schedule:
    - cron: '17 1 * * *'
  workflow_dispatch:
permissions: read-all
jobs:
  fuzz:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    steps:
      # The next step reads project.yaml to choose its image.
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: batch
          fuzz-seconds: 3600
          parallel-fuzzing: true
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ secrets.GITHUB_TOKEN }}

  prune:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: prune
          fuzz-seconds: 600
          github-token: ${{ secrets.GITHUB_TOKEN }}
