import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import javax.tools.ToolProvider;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;
import org.jacoco.report.*;
import org.jacoco.report.xml.XMLFormatter;
import org.junit.jupiter.api.*;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.*;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.reporting.legacy.xml.LegacyXmlReportGeneratingListener;

/** Compiles a project and runs its tests in one JVM. Debian has no command line for JaCoCo, so this reports too. */
public final class RunJunit {
    private static final Path MAIN = Path.of("src/main/java"), TEST = Path.of("src/test/java");
    private static final Set<String> NEW_CLASSES =
            env("TESTS").lines().map(name -> className(Path.of(name))).collect(Collectors.toSet());

    public static void main(String[] arguments) throws Exception {
        Path reports = Path.of(env("REPORTS")), out = Files.createTempDirectory("classes");
        Path main = compile(MAIN, out.resolve("main"), out), test = compile(TEST, out.resolve("test"), main);
        // The main classes come first, so that a copy among the tests can't stand in for a target.
        List<URL> places = new ArrayList<>();
        for (Path place : List.of(main, test, Path.of("src/main/resources"), Path.of("src/test/resources"))) {
            places.add(place.toUri().toURL());
        }
        Thread.currentThread().setContextClassLoader(new URLClassLoader(places.toArray(URL[]::new)));

        var request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(test)))
                .filters((PostDiscoveryFilter) each -> FilterResult.includedIf(wanted(each, arguments[0])));
        if (!env("ORDER").isEmpty()) {
            request.configurationParameter("junit.jupiter.testclass.order.default", Order.class.getName());
            request.configurationParameter("junit.jupiter.testmethod.order.default", Order.class.getName());
        }
        var summary = new SummaryGeneratingListener();
        var console = new PrintWriter(System.out, true);
        LauncherFactory.create().execute(request.build(), summary, new LegacyXmlReportGeneratingListener(reports, console));
        summary.getSummary().printFailuresTo(console, 5);
        summary.getSummary().printTo(console);
        if (arguments[0].equals("coverage")) {
            writeCoverage(main, reports.resolve("jacoco.xml"));
        }
        System.exit(summary.getSummary().getTotalFailureCount() == 0 ? 0 : 1);
    }

    private static String env(String name) {
        return System.getenv().getOrDefault(name, "");
    }

    private static String className(Path source) {
        return TEST.relativize(source).toString().replaceAll("\\.java$", "").replace('/', '.');
    }

    private static boolean isNew(String className) {
        return NEW_CLASSES.contains(className.split("\\$")[0]);
    }

    private static boolean wanted(TestDescriptor test, String mode) {
        if (!(test.getSource().orElse(null) instanceof MethodSource method)) {
            return true;
        }
        boolean leftOut = env("LEAVE_OUT").contains('"' + method.getClassName() + "::" + method.getMethodName() + '"');
        return !leftOut && (!mode.equals("generated") || isNew(method.getClassName()));
    }

    private static Path compile(Path sources, Path into, Path against) throws IOException {
        Files.createDirectories(into);
        List<String> files = List.of();
        if (Files.isDirectory(sources)) {
            try (Stream<Path> all = Files.walk(sources)) {
                files = all.map(Path::toString).filter(name -> name.endsWith(".java")).sorted().toList();
            }
        }
        String classPath = against + ":" + System.getProperty("java.class.path");
        var options = Stream.of("-g", "-proc:none", "-encoding", "UTF-8", "-d", into.toString(), "-cp", classPath);
        String[] command = Stream.concat(options, files.stream()).toArray(String[]::new);
        if (!files.isEmpty() && ToolProvider.getSystemJavaCompiler().run(null, null, null, command) != 0) {
            System.exit(2);
        }
        return into;
    }

    private static void writeCoverage(Path classes, Path report) throws IOException {
        var data = new ExecFileLoader();
        data.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        var coverage = new CoverageBuilder();
        new Analyzer(data.getExecutionDataStore(), coverage).analyzeAll(classes.toFile());
        try (OutputStream file = Files.newOutputStream(report)) {
            IReportVisitor visitor = new XMLFormatter().createVisitor(file);
            visitor.visitInfo(data.getSessionInfoStore().getInfos(), data.getExecutionDataStore().getContents());
            visitor.visitBundle(coverage.getBundle("project"), new DirectorySourceFileLocator(MAIN.toFile(), "UTF-8", 4));
            visitor.visitEnd();
        }
    }

    /** Applies $ORDER. A class that declares an order of its own keeps it. */
    public static final class Order implements MethodOrderer, ClassOrderer {
        @Override
        public void orderMethods(MethodOrdererContext context) {
            rearrange(context.getMethodDescriptors());
        }

        @Override
        public void orderClasses(ClassOrdererContext context) {
            rearrange(context.getClassDescriptors());
            if (env("ORDER").equals("new-first")) {
                context.getClassDescriptors().sort(Comparator.comparing(each -> !isNew(each.getTestClass().getName())));
            }
        }

        private static void rearrange(List<?> items) {
            if (env("ORDER").equals("reverse")) {
                Collections.reverse(items);
            } else if (env("ORDER").equals("shuffle")) {
                Collections.shuffle(items, new java.util.Random(env("SEED").hashCode()));
            }
        }
    }
}
