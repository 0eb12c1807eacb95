# vix is in no registry. The user names its binaries (source/bin) or its checkout (source/checkout).
ARG BASE
FROM ${BASE} AS compile
COPY build /build
COPY source /source
# Go fetches the newer toolchain that go.mod may ask for. vix's parsers need a C compiler.
RUN if [ -d /source/checkout ]; then \
        cd /source/checkout \
        && { test -d cmd/vix -a -d cmd/vixd || { echo "The source has neither vix and vixd, nor cmd/vix and cmd/vixd."; false; }; } \
        && apt-get update && apt-get install -y --no-install-recommends golang-go gcc g++ libc6-dev \
        && . /build/trust.sh \
        && GOTOOLCHAIN=auto go build -buildvcs=false -o /source/bin/ ./cmd/vix ./cmd/vixd; \
    fi \
    && chmod 755 /source/bin/*

FROM ${BASE}
COPY --from=compile /source/bin /usr/local/bin
