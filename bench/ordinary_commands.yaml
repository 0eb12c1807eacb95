# Sessions of commands such as agents run all day. A correct runner must pass every one.
git:
  - git init -q -b main . && git config user.email lab@example.com && git config user.name Lab
  - printf '# Demo\n\n\tindented\n' > README.md && mkdir -p src && echo 'x = 1' > src/app.py
  - git status
  - git add -A && git commit -m "First commit"
  - git log
  - git log --oneline --graph --decorate
  - echo 'y = 2' >> src/app.py; git diff
  - git status --short
  - git diff --stat
  - git stash && git stash list && git stash pop
  - git checkout -b feature
  - git commit -am "Second commit" --quiet; git show --stat HEAD
  - git branch -a
  - git blame src/app.py
  - git rev-parse HEAD
  - git tag -a v1 -m release && git describe --tags
  - git checkout main && git merge feature
  - git checkout no-such-branch
  - git push
  - git ls-files | xargs wc -l
  - git grep -n 'y ='
  - git -c color.ui=always log -1 --format='%C(yellow)%s%Creset'
  - git clone -q . copy && ls copy
  - git reflog
  - git count-objects
python:
  - python3 --version
  - printf 'def add(a, b):\n    return a + b\n' > calc.py; printf 'import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n' > test_calc.py
  - python3 -m unittest
  - python3 -m unittest -v test_calc
  - sed -i 's/a + b/a - b - 0/' calc.py && python3 -m unittest 2>&1 | tail -20
  - python3 -m unittest
  - python3 -c 'raise ValueError("bad value")'
  - python3 -c 'import sys; print("out"); print("err", file=sys.stderr); sys.exit(4)'
  - python3 -m compileall -q . && ls __pycache__
  - |-
    python3 -c 'import json; print(json.dumps({"a": [1, 2], "b": None}, indent=2))'
  - |-
    echo '{"name": "x", "n": 3}' | python3 -m json.tool
  - python3 -c 'print({"apple", "pear", "plum", "fig"})'
  - python3 -c 'print(object())'
  - python3 -c 'import os; print(os.getpid(), os.getppid())'
  - python3 -m timeit -n 100 -r 2 'sum(range(100))'
  - python3 -c 'import warnings; warnings.warn("old"); print("ok")'
  - python3 -c 'import logging; logging.basicConfig(format="%(asctime)s %(message)s"); logging.warning("hello")'
  - |-
    python3 - <<'EOF'
    for n in range(3):
        print(f"row {n}: {'*' * n}")
    EOF
  - python3 -m venv --without-pip env && ls env env/bin
  - python3 -m zipfile -c out.zip calc.py && python3 -m zipfile -l out.zip
  - python3 -m cProfile -s name calc.py
  - python3 -c 'import sqlite3; c = sqlite3.connect("a.db"); c.execute("create table t (a)"); print(c.execute("select 6 * 7").fetchall())'
  - python3 -m doctest -v calc.py
  - python3 nothing.py
  - |-
    python3 -c 'import sys, time
    for n in range(4): sys.stdout.write(f"\r{n * 33}%"); sys.stdout.flush(); time.sleep(0.02)
    print()'
pipelines:
  - seq 1 20 | paste -sd,
  - printf 'b\na\nc\na\n' | sort | uniq -c | sort -rn
  - seq 1 100 | awk '{ sum += $1 } END { print sum }'
  - echo 'Hello World' | tr a-z A-Z | rev
  - printf 'a,b,c\n1,2,3\n' | cut -d, -f2
  - yes | head -n 3
  - seq 5 | xargs -n 1 echo item
  - echo hello | sha256sum
  - echo hello | base64 | base64 -d
  - printf 'one\ttwo\tthree\n'
  - printf 'no newline'
  - echo one; echo; echo three
  - seq 3 | tee numbers.txt | wc -l
  - grep -c 2 numbers.txt
  - seq 4 > more.txt; diff -u numbers.txt more.txt || true
  - for name in a b c; do echo "file $name"; done | sed 's/file/item/'
  - seq 3 | while read -r n; do echo $((n * n)); done
  - echo abc | od -c
  - seq 1 90 | tail -n 60 | nl
  - printf '%-10s|%5d\n' name 42
  - echo "$(echo nested "$(echo deep)")"
  - printf 'caf\303\251 \342\234\223 \360\237\232\200\n'
  - seq 10 | gzip | gunzip | tac
  - |-
    cat <<EOF
    home is $HOME
    literal \$HOME
    EOF
  - cat /etc/os-release | head -n 3
dates:
  - date
  - date -u
  - date +%s
  - date +%s%N
  - date +%Y-%m-%dT%H:%M:%S
  - date -R
  - date +%H%M
  - date -d '2020-02-29 12:00' +%A
  - date -d tomorrow +%F
  - echo "Build started at $(date)"
  - touch stamp; stat stamp
  - ls -l stamp
  - ls -l --time-style=full-iso
  - date > when.txt; cat when.txt
  - uptime
  - start=$(date +%s%N); true; echo "$(( ($(date +%s%N) - start) / 1000 )) us"
  - bash -c 'time sleep 0.1'
  - python3 -c 'import time; print(time.time())'
  - python3 -c 'import datetime; print(datetime.datetime.now())'
  - cat /proc/uptime
  - tar czf backup-$(date +%s).tgz stamp && ls *.tgz
  - tar cf a.tar stamp && tar tvf a.tar
  - find . -name stamp -printf '%T@ %p\n'
  - dd if=/dev/zero of=zeros bs=1k count=64
  - echo log >> "app-$(date +%Y%m%d-%H%M%S).log"; ls *.log
random:
  - bash -c 'echo $RANDOM'
  - head -c 16 /dev/urandom | base64
  - head -c 8 /dev/urandom | od -An -tx1
  - cat /proc/sys/kernel/random/uuid
  - shuf -i 1-10
  - shuf -n 1 -e red green blue yellow white
  - seq 6 | sort -R
  - tr -dc a-z </dev/urandom | head -c 12; echo
  - python3 -c 'import random; print(random.random())'
  - python3 -c 'import uuid; print("id:", uuid.uuid4())'
  - python3 -c 'import random; print("x\n" * random.randint(1, 30))'
  - head -c 1000 /dev/urandom > noise.bin; sha1sum noise.bin
  - head -c 64 /dev/urandom
  - mktemp
  - mktemp -d
  - mktemp ./part.XXXXXX
  - dir=$(mktemp -d) && touch "$dir/a" && ls "$dir" && rm -r "$dir"
  - file=$(mktemp); echo data > "$file"; wc -c "$file"
  - python3 -c 'import tempfile; print(tempfile.mkdtemp())'
  - python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname())'
  - echo $$
  - echo "parent $PPID"
  - ls -i noise.bin
  - seq 4 | xargs -P 4 -I{} sh -c 'sleep 0.0$(shuf -i 1-9 -n 1); echo {}'
  - ls
files:
  - pwd
  - mkdir -p a/b/c && touch a/one.txt a/b/two.txt 'a/with space.txt'
  - find a | sort
  - ls -R a
  - cp -r a copy && mv copy moved && ls moved
  - ln -s a/one.txt link && readlink link
  - |-
    printf '#!/bin/sh\necho "args: $*"\n' > run.sh && chmod +x run.sh && ./run.sh 1 2
  - cat no-such-file
  - ls a no-such-folder
  - rm -rv moved | sort
  - (cd a/b && pwd && ls)
  - du -s a
  - df -h .
  - wc -c run.sh
  - stat -c '%a %s %n' run.sh
  - test -d a && echo folder
  - printf 'first\r\nsecond\r\n' > dos.txt; cat dos.txt
  - sed -n 2p run.sh
  - grep -rn args .  --include='*.sh'
  - mkdir a
  - echo a/*.txt
  - |-
    cat > config.ini <<'EOF'
    [main]
    key = "value" # $not expanded
    EOF
  - cat config.ini
  - umask
  - realpath a/b/../one.txt
system:
  - whoami
  - id
  - uname -s -m
  - hostname
  - env
  - env | sort | head -n 5
  - echo $PATH
  - echo $HOME
  - echo "$TERM $LANG"
  - printenv SHELL
  - ps aux
  - ps -ef | wc -l
  - free -m
  - nproc
  - which git python3
  - command -v ls
  - ulimit -n
  - ls /tmp
  - ls -a ~
  - cat /proc/loadavg
  - cat /proc/self/status | head -n 8
  - echo $0
  - ls /proc/self/fd
  - locale 2>&1 | head -n 2
  - sleep 0.2 & wait; echo waited
builds:
  - printf '#include <stdio.h>\nint main(void) { int unused; puts("hi"); return 0; }\n' > main.c
  - cc -o app main.c && ./app
  - cc -Wall -c main.c
  - printf 'int main(void) { return x; }\n' > bad.c; cc bad.c
  - |-
    printf 'all: one two\none:\n\t@echo building one\ntwo:\n\techo building two\nfail:\n\tfalse\nclean:\n\trm -f *.o\n' > Makefile
  - make
  - make -j2
  - make fail
  - make nothing
  - make clean
  - make -n
  - cc -g -c main.c && ar rcs libmain.a main.o && ar t libmain.a
  - nm main.o
  - size app
  - ldd app
  - cc -E main.c | tail -n 2
  - printf 'int main(void) { return *(volatile int *)0; }\n' > crash.c; cc crash.c -o crash && ./crash; echo "status $?"
  - cc --version
  - strip app && ls -l app
  - make -C . one
  - |-
    echo '{"items": [{"id": 1}, {"id": 2}]}' | jq '.items[]'
  - |-
    jq -C -n '{colour: true}'
  - jq -n 'error("stop")'
  - timeout 0.2 sleep 5; echo "status $?"
  - make all 2>&1 | tee build.log
