package io.bloomgate.daemon.config;

import java.util.Locale;

/** A table and its schema. */
public record TableName(String schema, String table) {
    /** Makes an identifier safe to put in SQL. */
    public static String quote(String identifier) {
        return "`" + identifier.replace("`", "``") + "`";
    }

    public String quoted() {
        return quote(schema) + "." + quote(table);
    }

    public TableName lowerCase() {
        return new TableName(schema.toLowerCase(Locale.ROOT), table.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return schema + "." + table;
    }
}
