# The program unpacks itself on first use, which would otherwise cost every fixture several seconds.
ARG BASE
FROM ${BASE}
ENV COPILOT_PKG_CACHE_HOME=/opt/harness/unpacked
RUN mkdir $COPILOT_PKG_CACHE_HOME \
    && HOME=/tmp/home /opt/harness/node_modules/.bin/copilot --no-auto-update --version \
    && chmod -R a+rX $COPILOT_PKG_CACHE_HOME \
    && rm -rf /tmp/home
