package io.bloomgate.daemon.config;

import com.google.common.base.CharMatcher;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code table.column} or {@code schema.table.column}, where the table may be a pattern. */
public record ColumnRef(TablePattern table, String column) {
    private static final Pattern QUALIFIED = Pattern.compile("(.+)\\.(`(?:[^`]|``)+`|[^`.\\s]+)");

    /** Empty if the text names no table. {@code key} is the setting to name in a refusal. */
    static Optional<ColumnRef> parse(String key, String written, DatabaseUrl url) {
        Matcher parts = QUALIFIED.matcher(written.strip());
        return parts.matches() && CharMatcher.is('`').countIn(parts.group(1)) % 2 == 0
                ? Optional.of(new ColumnRef(TablePattern.of(key, parts.group(1), url), name(parts.group(2))))
                : Optional.empty();
    }

    /** A column's name, without its backticks. */
    static String name(String written) {
        return TablePattern.Name.parse(written.strip()).text();
    }

    @Override
    public String toString() {
        return table + "." + column;
    }
}
