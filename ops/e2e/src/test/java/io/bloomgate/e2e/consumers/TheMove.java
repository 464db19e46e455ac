package io.bloomgate.e2e.consumers;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The diff in spring.md. Undoing it gives the JPA application as it was on Spring Data Redis's cache. */
final class TheMove {
    private static final Pattern DIFF = Pattern.compile("(?s)```diff\n(.*?)```");

    private TheMove() {}

    /** Each hunk is headed by {@code @@} and its file's name. */
    static void undo(Path application) throws IOException {
        String diff = DIFF.matcher(Files.readString(Programs.inCheckout("src-docs/develop/spring.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        for (String hunk : Splitter.on("@@ ").omitEmptyStrings().split(diff)) {
            List<String> lines = hunk.lines().toList();
            Path file = find(application, lines.get(0));
            String text = Files.readString(file);
            assertThat(text)
                    .as("%s, as the manual shows it", file.getFileName())
                    .containsOnlyOnce(side(lines, '-'));
            Files.writeString(file, text.replace(side(lines, '-'), side(lines, '+')));
        }
        Files.delete(find(application, "Busy.java"));
    }

    private static String side(List<String> hunk, char leftOut) {
        return hunk.stream()
                .skip(1)
                .filter(line -> line.charAt(0) != leftOut)
                .map(line -> line.substring(1) + "\n")
                .collect(joining());
    }

    private static Path find(Path directory, String name) throws IOException {
        try (Stream<Path> tree = Files.walk(directory)) {
            return tree.filter(file -> file.endsWith(name)).findFirst().orElseThrow();
        }
    }
}
