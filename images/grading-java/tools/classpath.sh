# Sets TOOLS to the class path of JUnit and JaCoCo.
TOOLS=/opt/grading/runner.jar
for name in junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons junit-platform-engine \
    junit-platform-launcher junit-platform-reporting opentest4j apiguardian-api univocity-parsers hamcrest \
    junit4 junit-vintage-engine \
    org.jacoco.core org.jacoco.report org.jacoco.agent.rt asm asm-commons asm-tree asm-analysis; do
    TOOLS="$TOOLS:/usr/share/java/$name.jar"
done
