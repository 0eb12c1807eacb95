# The Java toolchain for grading: a JDK, JUnit 5 and JaCoCo, all from Debian.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        default-jdk-headless junit5 libjacoco-java \
    && rm -rf /var/lib/apt/lists/*
