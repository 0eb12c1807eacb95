import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import javax.tools.*;

/** Compiles the project's own sources. */
final class Compiler {
    private static final Path JARS = Path.of("/opt/jars");

    static List<Path> sourcesIn(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(each -> each.toString().endsWith(".java") && !each.endsWith("module-info.java")).sorted().toList();
        }
    }

    /** The files with no tests in them, and the `chosen` ones. The compiler finds any other file that these name. */
    static List<Path> withoutOtherTests(List<Path> files, List<Path> chosen) throws IOException {
        var kept = new ArrayList<Path>();
        for (Path file : files) {
            if (chosen.contains(file) || !Files.readString(file, StandardCharsets.ISO_8859_1).matches("(?s).*@\\w*Test\\b.*")) {
                kept.add(file);
            }
        }
        return kept;
    }

    /**
     * Ends the process if the files don't compile. Where Debian's libraries stand in for the project's, a file that
     * isn't `needed` may use one that Debian lacks. Such files are left out.
     */
    static void compile(List<Path> files, List<Path> needed, Path into, Path against, Path sources) throws IOException {
        Files.createDirectories(into);
        String classPath = into + ":" + against + ":" + System.getProperty("java.class.path");
        String processors = Files.isDirectory(JARS) ? "-proc:full" : "-proc:none";
        var options = List.of("-g", "-nowarn", processors, "-Xmaxerrs", "10000", "-d", into.toString(), "-cp", classPath,
                "-sourcepath", sources.toString());
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var manager = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        for (var left = new ArrayList<>(files); !left.isEmpty(); ) {
            var found = new DiagnosticCollector<JavaFileObject>();
            if (compiler.getTask(null, manager, found, options, null, manager.getJavaFileObjectsFromPaths(left)).call()) {
                return;
            }
            var errors = found.getDiagnostics().stream().filter(each -> each.getKind() == Diagnostic.Kind.ERROR).toList();
            var failing = errors.stream().filter(each -> each.getSource() != null)
                    .map(each -> Path.of(each.getSource().toUri())).collect(Collectors.toSet());
            if (!Files.exists(JARS.resolve("from-debian")) || !Collections.disjoint(failing, needed) || !left.removeAll(failing)) {
                errors.stream().limit(20).forEach(System.out::println);
                System.exit(2);
            }
            failing.forEach(each -> System.out.println("Left out, because it doesn't compile with Debian's libraries: " + each));
        }
    }
}
