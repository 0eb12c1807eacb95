# The thin top layer: a change to the lab or to an adapter's code rebuilds this and nothing below it.
ARG BASE
FROM ${BASE}
COPY lab /lab
RUN python3 -m compileall -qq /lab/shellproof && { python3 -m compileall -qq /lab/adapter || true; }
