# The reference runner needs nothing but the base's Python.
ARG BASE
FROM ${BASE}
