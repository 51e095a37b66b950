# An image that holds the static binary and its licence, for other images to copy from:
#
#   cargo build --release && docker build -t lameduck .
#   COPY --from=lameduck /lameduck /usr/local/bin/
#
# After packaging/release, --build-arg BINARY=dist/aarch64/lameduck picks that build.
FROM scratch
ARG BINARY=target/release/lameduck
COPY ${BINARY} /lameduck
COPY LICENSE /LICENSE
ENTRYPOINT ["/lameduck"]
