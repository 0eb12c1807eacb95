# Installs @github/copilot from npm on the Node base.
ARG BASE
FROM ${BASE}
COPY build /build
RUN sh /build/install.sh
# The program unpacks itself on first use, which would otherwise cost every fixture several seconds.
RUN mkdir /opt/harness/unpacked \
    && HOME=/tmp/home COPILOT_PKG_CACHE_HOME=/opt/harness/unpacked /opt/harness/node_modules/.bin/copilot --no-auto-update --version \
    && chmod -R a+rX /opt/harness/unpacked \
    && rm -rf /tmp/home
