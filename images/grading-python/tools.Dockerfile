# The lab's own helpers. They are the top layer, so changing one reinstalls nothing.
ARG BASE
FROM ${BASE}
COPY tools /opt/grading
RUN install -d -o 1000 -g 1000 /workspace && python -m compileall -q -x list_mutants /opt/grading
ENV PYTHONPATH=/workspace/src:/opt/grading PYTEST_PLUGINS=shellproof_selection
