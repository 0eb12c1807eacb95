# Installs swe-rex into a virtual environment. Its local runtime needs no server and no Docker of its own.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
