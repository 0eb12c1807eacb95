# The Go toolchain for grading. The usual parts of the standard library are compiled once, and not in every container.
ARG BASE
FROM ${BASE}
ENV GOCACHE=/opt/go/cache GOPATH=/opt/go/path CGO_ENABLED=0 GOFLAGS=-buildvcs=false
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io golang-go \
    && rm -rf /var/lib/apt/lists/* \
    && go build testing testing/internal/testdeps encoding/json net/http/httptest \
    && chmod -R a+rwX /opt/go
