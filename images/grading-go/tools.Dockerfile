# The lab's own helper, in a thin layer.
ARG BASE
FROM ${BASE}
COPY tools /opt/grading
RUN install -m 755 /opt/grading/run_go_tests.py /usr/local/bin/run-go-tests && install -d -o 1000 -g 1000 /workspace
ENV GOPROXY=off
