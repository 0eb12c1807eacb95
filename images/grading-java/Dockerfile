# The Java toolchain for grading, all from Debian: a JDK, JUnit and JaCoCo. Maven fetches a project's libraries.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        default-jdk-headless junit4 junit5 libjacoco-java maven \
    && rm -rf /var/lib/apt/lists/*
