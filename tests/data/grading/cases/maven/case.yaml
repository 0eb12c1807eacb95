# The java-fines case, run by Maven. Everything that Maven needs comes from Debian's packages.
name: maven
language: java
repo: repo
targets: [src/main/java/library/Fines.java]
allowed_paths: [src/test/java/]
prompt: Write JUnit 5 tests for library.Fines.
timeout: 600
commands:
  setup: |
    apt-get update
    apt-get install -y --no-install-recommends maven libsurefire-java libmaven-compiler-plugin-java \
        libmaven-resources-plugin-java
  suite: &maven |
    cp -rs /usr/share/maven-repo "$HOME/maven" 2>/dev/null
    mvn --offline --batch-mode --quiet -Dmaven.repo.local="$HOME/maven" test
    status=$?
    mv target/surefire-reports/*.xml "$REPORTS" 2>/dev/null
    exit $status
  generated: *maven
