# Another version of Python, from conda-forge, for a case that asks for one. It comes first on the PATH.
# The tools are not pinned here, because each version of Python needs other releases of them.
ARG BASE
FROM ${BASE}
COPY build /build
RUN . /build/trust.sh \
    && pip install --quiet --no-cache-dir --disable-pip-version-check --target /build/rattler py-rattler==0.30.0 \
    && XDG_CACHE_HOME=/build/cache PYTHONPATH=/build/rattler python /build/install_python.py "$(cat /build/version)" \
    && /opt/python/bin/python -m pip install --quiet --no-cache-dir --disable-pip-version-check pytest pytest-cov \
    && { /opt/python/bin/python -m compileall -q -x 'site-packages|/tests?/' /opt/python/lib >/dev/null || true; } \
    && rm -rf /build
ENV PATH=/opt/python/bin:$PATH
