# Tested only with a stand-in for vix. It has no `headless` command, since real vix's was never tried.
format: 1
source: {variable: VIX_SOURCE, binaries: [vix, vixd]}
api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
interactive: [vix]
env:
  ANTHROPIC_BASE_URL: "{url}"
  ANTHROPIC_API_KEY: "{key}"
settings: ~/.vix
plans: [.vix/plans, ~/.vix/plans]
daemon: {command: [vixd], log: vixd.log}
