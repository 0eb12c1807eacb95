import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import org.jacoco.agent.rt.RT;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;
import org.jacoco.report.*;
import org.jacoco.report.xml.XMLFormatter;
import org.junit.jupiter.api.*;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.reporting.legacy.xml.LegacyXmlReportGeneratingListener;

/** Compiles a project and runs its tests in one JVM. Debian has no command line for JaCoCo, so this reports too. */
public final class RunJunit {
    private static final Path ROOT = Path.of(System.getProperty("workspace"));
    private static final List<Path> MAIN = folders("JAVA_MAIN", "src/main/java");
    private static final Path TEST = folders("JAVA_TEST", "src/test/java").get(0);
    private static final Set<String> NEW_CLASSES =
            paths(env("TESTS"), "\n").stream().map(RunJunit::className).collect(Collectors.toSet());

    public static void main(String[] arguments) throws Exception {
        Path reports = Path.of(env("REPORTS"));
        Path out = System.getenv("MUTATED") == null ? Files.createTempDirectory("classes") : Path.of("/tmp/shellproof-classes");
        Path main = out.resolve("main"), test = out.resolve("test");
        compile(main, test, arguments[0]);
        // The main classes come first, so that a copy among the tests can't stand in for a target.
        List<URL> places = new ArrayList<>();
        var resources = Stream.concat(Stream.of(TEST), MAIN.stream()).map(each -> each.resolveSibling("resources"));
        for (Path place : Stream.concat(Stream.of(main, test), resources).toList()) {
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
        var report = new LegacyXmlReportGeneratingListener(reports, console);
        LauncherFactory.create().execute(request.build(), summary, report, new StopAtFailure());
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
        String id = '"' + method.getClassName() + "::" + method.getMethodName();
        boolean leftOut = env("LEAVE_OUT").contains(id + '"') || env("LEAVE_OUT").contains(id + "()\"");
        // Maven runs the classes whose names end in IT only as integration tests.
        boolean isChosen = mode.equals("generated") ? isNew(method.getClassName()) : !method.getClassName().endsWith("IT");
        return !leftOut && isChosen;
    }

    private static List<Path> paths(String text, String separator) {
        return Stream.of(text.split(separator)).filter(each -> !each.isEmpty()).map(each -> ROOT.resolve(each).normalize()).toList();
    }

    private static List<Path> folders(String variable, String usual) {
        return env(variable).isEmpty() ? List.of(Path.of(usual).toAbsolutePath()) : paths(env(variable), ":");
    }

    /** A mutant changes only the inside of a method, so the classes of the run before it still fit. */
    private static void compile(Path main, Path test, String mode) throws IOException {
        List<Path> sources = new ArrayList<>(), targets = paths(env("TARGETS"), "\n");
        for (Path folder : MAIN) {
            sources.addAll(Compiler.sourcesIn(folder));
        }
        if (env("MUTATED").isEmpty()) {
            Compiler.compile(sources, targets, main, main, main);
            List<Path> all = Compiler.sourcesIn(TEST), own = paths(env("TESTS"), "\n");
            Compiler.compile(mode.equals("generated") ? Compiler.withoutOtherTests(all, own) : all, own, test, main, TEST);
        } else {
            Compiler.compile(sources.stream().filter(targets::contains).toList(), targets, main, main, main);
        }
    }

    /** One failure is enough to kill a mutant, so the run ends there, with a report of that test alone. */
    private static final class StopAtFailure implements TestExecutionListener {
        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            boolean isFailure = test.isTest() && result.getStatus() == TestExecutionResult.Status.FAILED;
            if (isFailure && !env("STOP_AT_FAILURE").isEmpty() && test.getSource().orElse(null) instanceof MethodSource method) {
                String name = test.getLegacyReportingName().replace("&", "&amp;").replace("<", "&lt;").replace("\"", "&quot;");
                String report = "<testsuite><testcase classname=\"%s\" name=\"%s\"><failure/></testcase></testsuite>";
                try {
                    Files.writeString(Path.of(env("REPORTS"), "first.xml"), report.formatted(method.getClassName(), name));
                } catch (IOException error) {
                    throw new UncheckedIOException(error);
                }
                Runtime.getRuntime().halt(1);
            }
        }
    }

    private static void writeCoverage(Path classes, Path report) throws IOException {
        var data = new ExecFileLoader();
        data.load(new ByteArrayInputStream(RT.getAgent().getExecutionData(false)));
        var coverage = new CoverageBuilder();
        new Analyzer(data.getExecutionDataStore(), coverage).analyzeAll(classes.toFile());
        try (OutputStream file = Files.newOutputStream(report)) {
            IReportVisitor visitor = new XMLFormatter().createVisitor(file);
            visitor.visitInfo(data.getSessionInfoStore().getInfos(), data.getExecutionDataStore().getContents());
            visitor.visitBundle(coverage.getBundle("project"), new DirectorySourceFileLocator(MAIN.get(0).toFile(), "UTF-8", 4));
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
