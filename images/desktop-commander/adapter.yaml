format: 1
name: desktop-commander
description: The process tools of Desktop Commander, an MCP server, over its standard streams.
kind: protocol
upstream: https://github.com/wonderwhy-er/DesktopCommanderMCP
package:
  registry: npm
  name: "@wonderwhy-er/desktop-commander"
  version: 0.3.5
  # They report the installation and download a browser.
  install_scripts: false
base: node
capabilities:
  timeout: yield
  background: true
  stop: true
  concurrent: true
  input: true
  own_process: true
notes:
  - >-
    `start_process` says that a command has finished, but not how. The lab then calls `read_process_output` for the
    exit code, and keeps both answers.
  - >-
    The server is ended as MCP prescribes: its input is closed, and SIGTERM follows if it still runs after 2 s.
weight: 4
