# Stands in for a base image that the engine lacks. It has what public tasks expect of their base, and the test tools
# that their verifiers would download, because the comparison runs with no network.
ARG BASE
FROM ${BASE}
COPY ca.pem /usr/local/share/stand-in/ca.pem
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        tmux curl python3-pip python-is-python3 \
    && rm /usr/lib/python3*/EXTERNALLY-MANAGED \
    && printf 'Acquire::Retries "0";\nDpkg::Options {"--force-unsafe-io";};\n' >/etc/apt/apt.conf.d/stand-in \
    && cat /usr/local/share/stand-in/ca.pem >>/etc/ssl/certs/ca-certificates.crt \
    && printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\nretries = 0\nfind-links = /opt/wheels\n' >/etc/pip.conf \
    && pip download --dest /opt/wheels pytest==8.4.1 pytest-json-ctrf==0.3.5 requests==2.32.4 psutil==7.0.0 numpy==2.3.1 \
    && pip install uv \
    && mkdir -p /etc/uv /root/.local/bin \
    && printf 'no-index = true\nfind-links = ["/opt/wheels"]\npython-downloads = "never"\n' >/etc/uv/uv.toml \
    && touch /root/.local/bin/env
WORKDIR /app
