# The Java toolchain for grading, all from Debian: a JDK, JUnit and JaCoCo. Maven and apt-file find a project's libraries.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        default-jdk-headless junit4 junit5 libjacoco-java maven apt-file \
    && rm -rf /var/lib/apt/lists/*
