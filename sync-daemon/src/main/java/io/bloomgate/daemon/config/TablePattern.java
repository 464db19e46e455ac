package io.bloomgate.daemon.config;

import com.google.common.base.Splitter;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** {@code table} or {@code schema.table}, where {@code *} stands for any characters, except within backticks. */
public record TablePattern(Name schema, Name table) {
    private static final String PART = "(`(?:[^`]|``)+`|[^`.]+)";
    private static final Pattern QUALIFIED = Pattern.compile("(?:" + PART + "\\.)?" + PART);

    /** One half of a pattern. */
    public record Name(String text, boolean wild) {
        /** Takes off the backticks, if there are any. */
        static Name parse(String written) {
            return written.length() > 2 && written.startsWith("`") && written.endsWith("`")
                    ? new Name(written.substring(1, written.length() - 1).replace("``", "`"), false)
                    : new Name(written, written.contains("*"));
        }

        public boolean matches(String name, boolean ignoreCase) {
            if (!wild) {
                return ignoreCase ? text.equalsIgnoreCase(name) : text.equals(name);
            }
            String regex =
                    Splitter.on('*').splitToStream(text).map(Pattern::quote).collect(Collectors.joining(".*"));
            return name.matches((ignoreCase ? "(?siu)" : "(?s)") + regex);
        }
    }

    static Optional<TablePattern> parse(String written, String defaultSchema) {
        Matcher parts = QUALIFIED.matcher(written.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        Name schema = parts.group(1) == null ? new Name(defaultSchema, false) : Name.parse(parts.group(1));
        return Optional.of(new TablePattern(schema, Name.parse(parts.group(2))));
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
