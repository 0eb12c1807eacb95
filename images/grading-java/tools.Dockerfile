# The lab's own helpers, in a thin layer. Debian ships JaCoCo's agent without a manifest, so one is made here.
ARG BASE
FROM ${BASE}
COPY tools /opt/grading
RUN cd /opt/grading && . ./classpath.sh && javac -cp "$TOOLS" -d classes *.java \
    && jar --create --file jacoco-agent.jar --manifest agent-manifest.txt \
    && ln -s /opt/grading/run-junit /usr/local/bin/ && install -d -o 1000 -g 1000 /workspace
