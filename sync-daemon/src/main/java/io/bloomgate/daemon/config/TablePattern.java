package io.bloomgate.daemon.config;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * {@code table} or {@code schema.table}, where {@code *} stands for any characters and <code>{0..15}</code> for each of
 * those numbers, except within backticks.
 */
public record TablePattern(Name schema, Name table) {
    private static final String PART = "(`(?:[^`]|``)+`|(?:\\{\\d+\\.\\.\\d+}|[^`.])+)";
    private static final Pattern RANGE = Pattern.compile("\\{(\\d{1,9})\\.\\.(\\d{1,9})}");
    private static final int MAX_NAMES = 8192;
    private static final Map<String, Pattern> COMPILED = new ConcurrentHashMap<>();
    private static final Pattern QUALIFIED = Pattern.compile("(?:" + PART + "\\.)?" + PART);

    /** The schema or the table of a pattern. It is {@code wild} if it has a {@code *} or a range. */
    public record Name(String text, boolean wild) {
        /** Takes off the backticks, if there are any. */
        static Name parse(String written) {
            return written.length() > 2 && written.startsWith("`") && written.endsWith("`")
                    ? new Name(written.substring(1, written.length() - 1).replace("``", "`"), false)
                    : new Name(
                            written,
                            written.contains("*") || RANGE.matcher(written).find());
        }

        public boolean matches(String name, boolean ignoreCase) {
            if (!wild) {
                return ignoreCase ? text.equalsIgnoreCase(name) : text.equals(name);
            }
            return COMPILED.computeIfAbsent(ignoreCase + text, unused -> compile(ignoreCase))
                    .matcher(name)
                    .matches();
        }

        private Pattern compile(boolean ignoreCase) {
            String regex = withoutRanges().stream()
                    .map(each -> Splitter.on('*')
                            .splitToStream(each.text)
                            .map(Pattern::quote)
                            .collect(Collectors.joining(".*")))
                    .collect(Collectors.joining("|"));
            return Pattern.compile((ignoreCase ? "(?siu)" : "(?s)") + regex);
        }

        /** Expands each range into one name for each number. {@code {00..15}} pads them all to two digits. */
        List<Name> withoutRanges() {
            Matcher range = RANGE.matcher(text);
            if (!wild || !range.find()) {
                return List.of(this);
            }
            int first = Integer.parseInt(range.group(1));
            int last = Integer.parseInt(range.group(2));
            List<Name> rests = parse(text.substring(range.end())).withoutRanges();
            if (last < first || (last - first + 1L) * rests.size() > MAX_NAMES) {
                throw new Refusal("The range in '" + text + "' must count upwards, and stand for at most " + MAX_NAMES
                        + " names.");
            }
            List<Name> names = new ArrayList<>();
            for (int number = first; number <= last; number++) {
                String head = text.substring(0, range.start())
                        + Strings.padStart(
                                Integer.toString(number), range.group(1).length(), '0');
                rests.forEach(rest -> names.add(new Name(head + rest.text, (head + rest.text).contains("*"))));
            }
            return names;
        }
    }

    /** The patterns of {@code bloomgate.unrelated-tables}. */
    public static List<TablePattern> unrelated(Settings settings, DatabaseUrl url) {
        return settings.unrelatedTables().orElse(List.of()).stream()
                .map(table -> of("bloomgate.unrelated-tables", table, url))
                .toList();
    }

    /** Parses a pattern. {@code key} is the setting to name in a refusal. */
    static TablePattern of(String key, String written, DatabaseUrl url) {
        TablePattern pattern = parse(written, url.schema())
                .orElseThrow(
                        () -> new Refusal(
                                key + ": '" + written + "' is not a table's name. Write table or"
                                        + " schema.table, with backticks around a name that has a dot. Write a range like this: {0..15}"));
        pattern.schema().withoutRanges();
        pattern.table().withoutRanges();
        if (pattern.schema().text().isEmpty()) {
            throw new Refusal(key + " names no schema, and neither does the JDBC URL. Write it as schema.table.");
        }
        return pattern;
    }

    private static Optional<TablePattern> parse(String written, String defaultSchema) {
        Matcher parts = QUALIFIED.matcher(written.strip());
        if (!parts.matches() || written.strip().startsWith("!")) {
            return Optional.empty();
        }
        Name schema = parts.group(1) == null ? new Name(defaultSchema, false) : Name.parse(parts.group(1));
        return Optional.of(new TablePattern(schema, Name.parse(parts.group(2))));
    }

    /** One pattern for each schema of a range, since grants and binlog filters go by schema. */
    public List<TablePattern> bySchema() {
        return schema.withoutRanges().stream()
                .map(each -> new TablePattern(each, table))
                .toList();
    }

    public boolean isWild() {
        return schema.wild() || table.wild();
    }

    public boolean matches(TableName name, boolean ignoreCase) {
        return schema.matches(name.schema(), ignoreCase) && table.matches(name.table(), ignoreCase);
    }

    @Override
    public String toString() {
        return schema.text() + "." + table.text();
    }
}
