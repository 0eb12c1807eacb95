format: 1
name: reference-windows
description: The model answer for Windows. It ends a process tree with a Job Object.
kind: reference
# Debian's Wine aborts when TMPDIR is set.
interpreter: [env, -u, TMPDIR, wine, /opt/python/python.exe]
capabilities:
  platform: windows
  timeout: kill
# Wine's own services, which outlive a Windows program by a few seconds.
helpers: ['wineserver', '(?i)\\(services|winedevice|plugplay|svchost|rpcss|explorer|conhost|wineboot|start)\.exe']
docker_notes:
  - This is a Windows Python under Wine, in a Linux container. It is not real Windows.
limits: {memory_mb: 1024, processes: 512}
weight: 4
