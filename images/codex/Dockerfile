# Installs @openai/codex on the Node base: a small wrapper, and the native program for this platform.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
