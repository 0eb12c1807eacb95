# Installs pydantic-ai-harness, and with it pydantic-ai-slim, into a virtual environment. No model SDK is needed.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
