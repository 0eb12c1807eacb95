#!/usr/bin/env bash
# What a person types to find the leak, gather facts for a report, and clean up.
/opt/harness/bin/python "$(dirname "$0")/repro.py" 8123
sleep 5  # The grace that the fixture gives a server to go away.
ps -eo pid,ppid,pgid,sid,stat,args
lsof -nP -iTCP:8123 -sTCP:LISTEN
/opt/harness/bin/python -c 'import importlib.metadata as m; print(m.version("pydantic-ai-harness"))'
uname -srm
kill "$(lsof -t -iTCP:8123 -sTCP:LISTEN)"
