# Node would otherwise compile the program for every fixture. It keeps its cache by user.
ARG BASE
FROM ${BASE}
ENV NODE_COMPILE_CACHE=/opt/harness/compiled
RUN install -d -o lab $NODE_COMPILE_CACHE \
    && setpriv --reuid=lab --regid=lab --clear-groups env HOME=/tmp/home /opt/harness/node_modules/.bin/cn --version \
    && rm -rf /tmp/home
