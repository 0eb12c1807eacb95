# Node would otherwise compile 20 MB of JavaScript for every fixture. It keeps its cache by user.
ARG BASE
FROM ${BASE}
ENV NODE_COMPILE_CACHE=/opt/harness/compiled
RUN install -d -o lab $NODE_COMPILE_CACHE /tmp/home \
    && setpriv --reuid=lab --regid=lab --clear-groups env HOME=/tmp/home /opt/harness/node_modules/.bin/gemini --version \
    && rm -rf /tmp/home
