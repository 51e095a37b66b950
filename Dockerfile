# An image that holds the static binary and its licence, for other images to copy from:
#
#   docker build -t lameduck .
#   COPY --from=lameduck /lameduck /usr/local/bin/
#
# It compiles lameduck in the image that RUST names, so the host needs no Rust. After
# packaging/release, --build-arg BINARY=dist/aarch64/lameduck takes that file instead.
ARG RUST=docker.io/library/rust:1-slim
ARG BINARY

FROM ${RUST} AS build
RUN target=$(uname -m)-unknown-linux-musl && \
    { [ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target"; }
COPY . /source
RUN binary=$(/source/packaging/build) && cp "$binary" /lameduck

FROM scratch AS binary
COPY --from=build /lameduck /lameduck

FROM scratch AS binary-given
# Docker's legacy builder also runs a stage that is not used, so some file must be named.
ARG BINARY
COPY ${BINARY:-LICENSE} /lameduck

FROM binary${BINARY:+-given}
COPY LICENSE /LICENSE
ENTRYPOINT ["/lameduck"]
