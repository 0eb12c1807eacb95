format: 1
name: sample
description: An adapter folder as format 1 wrote it.
kind: library
package: {registry: pypi, name: sample-harness, version: 2.0.0, also: ["sample-tools=={version}"]}
capabilities: {timeout: kill, cwd: [isolated, sticky], tty: [stdout]}
helpers: ['^bash --noprofile$']
limits: {memory_mb: 512, processes: 128}
weight: 2
modes:
  quiet: {description: Prints less., settings: {verbose: false}}
versions:
  "<2": {capabilities: {timeout: none}, notes: [Timeouts came with 2.0.]}
