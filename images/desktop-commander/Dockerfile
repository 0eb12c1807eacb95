# Installs the Desktop Commander MCP server on the Node base. Its install scripts, which fetch a browser, stay off.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
