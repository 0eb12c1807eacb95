# Debian's Wine, and conda-forge's Python for Windows. About 2 GB.
ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends wine wine64 && rm -rf /var/lib/apt/lists/*
COPY build /build
COPY fetch_python.py /build/
RUN . /build/trust.sh \
    && python3 -m venv /build/tools \
    && /build/tools/bin/pip install --no-cache-dir --quiet 'py-rattler<1' \
    && HOME=/build /build/tools/bin/python /build/fetch_python.py /opt/python \
    && rm -rf /build \
    && install -d -o lab -g lab /opt/wine \
    && chown -R lab /opt/python
ENV WINEPREFIX=/opt/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe= \
    WINEPATH=Z:\\opt\\python\\Library\\bin
USER lab
# The import also leaves the compiled files that every run needs.
RUN wineboot --init && wine /opt/python/python.exe -c "import ctypes, dataclasses, json, queue, subprocess, tempfile" \
    && wineserver --wait
USER root
