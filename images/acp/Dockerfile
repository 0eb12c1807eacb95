# Installs acpx, a headless Agent Client Protocol client, on the Node base. No agent is needed: the lab plays it.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
