# The command line, the tool and the socket are those in vix's source. Only a stand-in has run with them.
format: 1
source: {variable: VIX_SOURCE, binaries: [vix, vixd]}
api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
headless: [vix, -p, "{prompt}", --output-format, stream-json]
interactive: [vix]
env:
  ANTHROPIC_BASE_URL: "{url}"
  ANTHROPIC_API_KEY: "{key}"
settings: ~/.vix
plans: [.vix/plans, ~/.vix/plans]
daemon:
  command: [vixd]
  log: vixd.log
  # vix gives up at once if the daemon isn't listening. A daemon with another socket only costs these five seconds.
  ready: [sh, -c, "timeout 5 sh -c 'until test -S /tmp/vixd.sock; do sleep 0.05; done' || true"]
shell_tool: {name: bash, input: {command: "{command}", reason: The model script runs it.}}
show: [data.text, data.summary, data.output]
