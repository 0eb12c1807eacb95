# The Python toolchain for grading: pytest, coverage.py and mutmut, in an environment that a case's setup can add to.
# pytest-cov is here because many projects name its options in their pytest settings.
ARG BASE
FROM ${BASE}
COPY build /build
RUN . /build/trust.sh \
    && python3 -m venv /opt/tools \
    && /opt/tools/bin/pip install --quiet --no-cache-dir --disable-pip-version-check --no-deps -r /build/requirements.lock \
    && rm -rf /build
ENV PATH=/opt/tools/bin:$PATH
