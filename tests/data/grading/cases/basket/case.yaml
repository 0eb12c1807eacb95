# Code of many kinds that no old test reaches: side effects, exceptions, objects, generators and coroutines.
name: basket
repo: repo
targets: [basket.py]
allowed_paths: [tests/]
prompt: Write tests for basket.py.
commands: {mutation: none}
