# c8 measures coverage for the runners that can't do it themselves. The runner comes from the project.
ARG BASE
FROM ${BASE}
COPY build /build
RUN . /build/trust.sh \
    && npm install --prefix /opt/c8 --cache /build/npm --ignore-scripts --no-audit --no-fund c8@10.1.3 \
    && rm -rf /build
