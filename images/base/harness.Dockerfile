# Serves every adapter that names a package and has no Dockerfile of its own.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
