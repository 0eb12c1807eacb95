# The thin top layer: a change to the lab or to an adapter's code rebuilds this and nothing below it.
ARG BASE
FROM ${BASE}
COPY lab /lab
# The supervisor replaces an empty /etc/hosts, and so has to own the folder.
RUN python3 -m compileall -qq /lab/shellproof && { python3 -m compileall -qq /lab/adapter || true; } \
    && chown 1000 /etc && chmod 555 /etc
