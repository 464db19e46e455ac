package io.bloomgate.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import com.sun.source.util.JavacTask;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/**
 * Compiles every {@code ```java} block of README.md and src-docs against the SDK and the starter. None is run.
 *
 * <p>A block stands alone, as the body of a method that may throw. So it holds statements, or classes that are not
 * {@code public}, or both. It has no imports. Those, and the free names ({@code gate}, {@code posts},
 * {@code repository}, {@code registry}, {@code client}, {@code Post}, {@code Comment}), come from
 * {@code src/test/resources/ManualFixture.java.txt}: add there what an example needs. A block may declare any of these
 * names again. Code that is not meant to compile goes in a {@code ```text} block.
 */
class ManualExamplesTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java *\\R(.*?)^ *```");

    private record Example(String page, long firstLine, String code) {}

    @Test
    void everyExampleCompiles() throws IOException {
        List<Example> examples = new ArrayList<>();
        try (Stream<Path> manual = Files.walk(Programs.inCheckout("src-docs"))) {
            for (Path page : Stream.concat(Stream.of(Programs.inCheckout("README.md")), manual)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                examples.addAll(examples(page.getFileName().toString(), Files.readString(page)));
            }
        }

        assertThat(examples).extracting(Example::page).contains("sdk.md", "spring.md", "keys.md");
        assertThat(errors(examples)).isEmpty();
    }

    @Test
    void aMistakeIsReportedWithItsPageAndLine() throws IOException {
        assertThat(errors(examples("page.md", "Text\n```java\nposts.get(1L);\nposts.fetch(1L);\n```\n")))
                .singleElement()
                .asString()
                .startsWith("page.md:4:");
    }

    private static List<Example> examples(String page, String text) {
        return BLOCK.matcher(text)
                .results()
                .map(block -> new Example(
                        page, text.substring(0, block.start(1)).lines().count() + 1, block.group(1)))
                .toList();
    }

    private static List<String> errors(List<Example> examples) throws IOException {
        String fixture = Resources.toString(Resources.getResource("ManualFixture.java.txt"), StandardCharsets.UTF_8);
        String imports = String.join(
                "", fixture.lines().filter(line -> line.startsWith("import ")).toList());
        List<Source> sources = new ArrayList<>(List.of(new Source("ManualFixture.java.txt", fixture)));
        for (Example example : examples) {
            // The blank lines give the code the line numbers that it has on its page.
            sources.add(new Source(
                    example.page(),
                    imports + "class Example" + sources.size() + " extends Fixture { void run() throws Exception {"
                            + "\n".repeat((int) example.firstLine() - 1) + example.code() + "}}"));
        }
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        List<String> options = List.of("-proc:none", "-cp", System.getProperty("java.class.path"));
        ((JavacTask) ToolProvider.getSystemJavaCompiler().getTask(null, null, found, options, null, sources)).analyze();
        return found.getDiagnostics().stream()
                .filter(problem -> problem.getKind() == Diagnostic.Kind.ERROR)
                .map(problem -> problem.getSource().getName().substring(1) + ":" + problem.getLineNumber() + ": "
                        + problem.getMessage(null))
                .toList();
    }

    private static final class Source extends SimpleJavaFileObject {
        private final String text;

        Source(String name, String text) {
            super(URI.create("string:///" + name), Kind.SOURCE);
            this.text = text;
        }

        @Override
        public String getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }
}
