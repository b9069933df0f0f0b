FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    libcli11-dev libfmt-dev libmd-dev libz3-dev ninja-build nlohmann-json3-dev zip
COPY . $SRC/regproof
WORKDIR $SRC/regproof
COPY .clusterfuzzlite/build.sh $SRC/
