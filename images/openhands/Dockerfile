# Installs openhands-tools and openhands-sdk into a virtual environment, and tmux for the mode of that name.
ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install -y --no-install-recommends tmux && rm -rf /var/lib/apt/lists/*
COPY build /build
RUN sh /build/install.sh
