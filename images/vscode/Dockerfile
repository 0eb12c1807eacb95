# Debian's headless Chromium, and conda-forge's code-server. About 1.5 GB.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io chromium-headless-shell \
    && rm -rf /var/lib/apt/lists/*
COPY build /build
COPY install_editor.py /build/
RUN . /build/trust.sh \
    && python3 -m venv /build/tools \
    && /build/tools/bin/pip install --no-cache-dir --quiet 'py-rattler<1' \
    && HOME=/build /build/tools/bin/python /build/install_editor.py /build/package.json /opt/harness \
    && rm -rf /build
