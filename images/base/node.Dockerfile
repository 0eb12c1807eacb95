# The base with Node 22, which several harnesses need. Debian's Node 20 only serves to fetch it.
ARG BASE
FROM ${BASE} AS fetch
COPY build /build
RUN apt-get update && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io nodejs npm \
    && . /build/trust.sh \
    && npm install --prefix /opt/node --no-audit --no-fund node@22.23.3 npm@11.21.3 \
    && rm -rf /opt/node/node_modules/node/node_modules /opt/node/package-lock.json

FROM ${BASE}
COPY --from=fetch /opt/node /opt/node
RUN ln -s /opt/node/node_modules/.bin/node /opt/node/node_modules/.bin/npm /opt/node/node_modules/.bin/npx /usr/local/bin/ \
    && node --version && NODE_DISABLE_COMPILE_CACHE=1 npm --version
