# Installs openai-agents into a virtual environment.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
