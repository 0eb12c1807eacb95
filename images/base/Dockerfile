# What every image shares: Debian with Python, git and a user without privileges.
ARG BASE
FROM ${BASE}
RUN if ! { command -v git && command -v ps && python3 -c 'import ensurepip'; } >/dev/null 2>&1; then \
        apt-get update \
        && apt-get install -y --no-install-recommends python3 python3-venv procps ca-certificates git \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && echo 'lab:x:1000:1000:lab:/sandbox/home:/bin/bash' >>/etc/passwd \
    && echo 'lab:x:1000:' >>/etc/group \
    && install -d -o 1000 -g 1000 /sandbox /sandbox/work /sandbox/home /sandbox/tmp
ENV LANG=C.UTF-8
