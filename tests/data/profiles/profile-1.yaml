format: 1
shell: zsh
packages: [vim, jq]
env: {EDITOR: vim, DEBUG: true, VERSION: 1.10}
home: {.zshrc: "echo welcome\n"}
