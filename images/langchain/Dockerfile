# Installs langchain, and with it langgraph, into a virtual environment. No model SDK is needed.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
