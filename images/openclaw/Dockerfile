# Installs openclaw from npm. It refuses to install on the base's Node 22, so Node 24 takes its place.
ARG BASE
FROM ${BASE}
COPY build /build
RUN . /build/trust.sh \
    && npm install --prefix /opt/node24 --no-audit --no-fund --cache /tmp/cache node@24.24.0 \
    && rm -rf /tmp/cache /opt/node24/node_modules/node/node_modules /opt/node24/package-lock.json \
    && ln -sf /opt/node24/node_modules/.bin/node /usr/local/bin/node \
    && sh /build/install.sh
