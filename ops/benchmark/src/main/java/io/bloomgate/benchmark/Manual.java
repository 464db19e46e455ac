package io.bloomgate.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The pages of a checkout that quote the benchmark. A quotation names a block of the report by its title. */
record Manual(Path checkout) {
    static final List<String> PAGES =
            List.of("README.md", "src-docs/performance.md", "src-docs/contribute/benchmark.md");

    private static final Pattern QUOTATION = Pattern.compile("(?s)<!-- bench: (.+?) -->(.*?)<!-- /bench -->");

    /** The text of each quotation, by its title. */
    Map<String, String> quotations() throws IOException {
        Map<String, String> found = new LinkedHashMap<>();
        for (String page : PAGES) {
            QUOTATION
                    .matcher(Files.readString(checkout.resolve(page)))
                    .results()
                    .forEach(quotation ->
                            found.put(quotation.group(1), quotation.group(2).strip()));
        }
        return found;
    }

    /** Leaves the other quotations as they are. */
    void quote(Map<String, String> blocks) throws IOException {
        for (String page : PAGES) {
            Path file = checkout.resolve(page);
            Files.writeString(
                    file,
                    QUOTATION
                            .matcher(Files.readString(file))
                            .replaceAll(found -> Matcher.quoteReplacement(
                                    blocks.containsKey(found.group(1))
                                            ? "<!-- bench: %s -->\n\n%s\n\n<!-- /bench -->"
                                                    .formatted(found.group(1), blocks.get(found.group(1)))
                                            : found.group())));
        }
    }

    void draw(Chart chart) throws IOException {
        Files.writeString(checkout.resolve("src-docs/performance.svg"), chart.svg());
    }
}
