# A profile's Debian packages and login shell, on top of a harness.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh && rm -rf /build
