"""One sandbox while steps run in it: the harness, the watcher and the recorder."""
