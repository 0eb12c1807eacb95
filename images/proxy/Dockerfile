# Installs mitmproxy, which records an agent's API traffic from a container of its own.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
