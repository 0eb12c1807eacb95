format: 1
name: cause-examples
description: The examples of docs/causes/. The test adds their files, and a mode for each.
base: node
capabilities: {timeout: kill, merged_streams: true, model_key: true}
helpers: ['^sh -c read _; kill ']
