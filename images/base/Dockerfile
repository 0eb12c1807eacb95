# What every image shares: Debian with Python, git and a user without privileges.
ARG BASE
FROM ${BASE}
# apt keeps neither packages nor its index, here or in any image above.
# A slim Debian lacks the folders for manual pages, and packages such as Java and PostgreSQL fail to install without them.
RUN echo 'APT::Keep-Downloaded-Packages "false"; Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";' \
        >/etc/apt/apt.conf.d/shellproof-no-cache \
    && if ! { command -v git && command -v ps && python3 -c 'import ensurepip'; } >/dev/null 2>&1; then \
        apt-get update \
        && apt-get install -y --no-install-recommends python3 python3-venv procps ca-certificates git \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && for section in 1 2 3 4 5 6 7 8; do mkdir -p /usr/share/man/man$section; done \
    && echo 'lab:x:1000:1000:lab:/sandbox/home:/bin/bash' >>/etc/passwd \
    && echo 'lab:x:1000:' >>/etc/group \
    && install -d -o 1000 -g 1000 /sandbox /sandbox/work /sandbox/home /sandbox/tmp
ENV LANG=C.UTF-8
