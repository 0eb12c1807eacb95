# The helper with which a case's setup fetches its libraries.
ARG BASE
FROM ${BASE}
COPY setup /opt/setup
RUN printf '#!/bin/sh\nexec python3 /opt/setup/install_jars.py "$@"\n' >/usr/local/bin/install-jars \
    && chmod 755 /usr/local/bin/install-jars
