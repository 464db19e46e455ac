package io.bloomgate.daemon.config;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;

/** The column that a filter is made of, as the configuration names it. */
public record Source(String filter, TableName table, String column) {
    public static Source of(String filter, Settings.FilterSettings settings, DatabaseUrl url) {
        String key = "bloomgate.filters." + filter + ".table";
        if (settings.table().matches(".*[*,].*")) {
            throw new Refusal(key + ": lists and patterns of tables are not supported yet. Name one table.");
        }
        List<String> parts = Splitter.on('.').limit(2).splitToList(settings.table());
        if (parts.size() == 1 && url.schema().isEmpty()) {
            throw new Refusal(key + " names no schema, and neither does the JDBC URL. Write it as schema.table.");
        }
        TableName table = new TableName(parts.size() == 1 ? url.schema() : parts.get(0), parts.get(parts.size() - 1));
        return new Source(filter, table, settings.column());
    }

    /** The key of one of this filter's settings. */
    public String setting(String name) {
        return "bloomgate.filters." + filter + "." + name;
    }

    @Override
    public String toString() {
        return table + "." + column.toLowerCase(Locale.ROOT);
    }
}
