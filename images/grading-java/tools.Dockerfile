# The lab's own helpers, in a thin layer. Debian ships JaCoCo's agent without a manifest, so one is made here.
# One run on a sample saves the classes that the compiler and JUnit load, so that every later JVM starts sooner.
ARG BASE
FROM ${BASE}
COPY tools /opt/grading
RUN cd /opt/grading && . ./classpath.sh && javac -J-XX:TieredStopAtLevel=1 -cp "$TOOLS" -d classes *.java \
    && jar --create --file runner.jar -C classes . && jar --create --file jacoco-agent.jar --manifest agent-manifest.txt \
    && ln -s /opt/grading/run-junit /usr/local/bin/ && install -d -o 1000 -g 1000 /workspace \
    && REPORTS=classes JAVA_TEST=sample ARCHIVE=-XX:ArchiveClassesAtExit run-junit suite && rm -rf classes /tmp/classes*
