# libfaketime, with which the lab runs a patch's tests at another date. The link has one name on every architecture.
ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends libfaketime && rm -rf /var/lib/apt/lists/* \
    && ln -s /usr/lib/*/faketime/libfaketimeMT.so.1 /usr/local/lib/libfaketime.so
