# The lab's own helpers. The test runner comes from the project, through the case's setup.
ARG BASE
FROM ${BASE}
COPY tools /opt/grading
RUN ln -s /opt/grading/run-js-tests /usr/local/bin/ && install -d -o 1000 -g 1000 /workspace
