# Installs cline from npm on the Node base.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
