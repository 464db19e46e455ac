package io.bloomgate.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each relative link of README.md and src-docs must lead to a file, and to a heading if it names one. */
class ManualLinksTest {
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");

    @Test
    void everyLinkLeadsSomewhere() throws IOException {
        List<String> broken = brokenLinks(Programs.inCheckout("README.md"));
        try (Stream<Path> manual = Files.walk(Programs.inCheckout("src-docs"))) {
            for (Path page :
                    manual.filter(file -> file.toString().endsWith(".md")).toList()) {
                broken.addAll(brokenLinks(page));
            }
        }

        assertThat(broken).isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsReported(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("a.md"), "# A `title`\n[1](#a-title) [2](a.md#gone) [3](b.md)");

        assertThat(brokenLinks(page)).containsExactly("a.md: ](a.md#gone)", "a.md: ](b.md)");
    }

    private static List<String> brokenLinks(Path page) throws IOException {
        List<String> broken = new ArrayList<>();
        Matcher link = LINK.matcher(Files.readString(page));
        while (link.find()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            if (!Files.exists(target)
                    || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                broken.add(page.getFileName() + ": " + link.group());
            }
        }
        return broken;
    }

    /** The anchors that GitHub gives a page's headings. */
    private static List<String> anchors(Path page) throws IOException {
        return HEADING.matcher(Files.readString(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }
}
