package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;

/**
 * The filter that every daemon keeps besides the configured ones. Its keys name <em>kinds of change</em>, such as "a
 * row of blog.posts was written". It has one partition, no bits and no entries. Its set of recent changes is never
 * trimmed, so it tells when each table last changed, and fences and rounds apply to it as to any filter.
 */
public final class Tables {
    /** No configured filter may have this name. */
    public static final String FILTER = "_tables";

    public static final int PARTITION = 0;

    /** The change that DDL and grants make, after which a statement may read other tables than before. */
    public static final String DEFINITIONS = "definitions";

    /** Tells servers apart, the same for the daemon and for a reader. It needs no grant. */
    public static final String SERVER_IDENTITY = "CONCAT_WS(' ', @@server_id, @@hostname, @@port, @@datadir)";

    private Tables() {}

    public static Layout layout(String prefix) {
        return new Layout(prefix, FILTER);
    }

    /** Any change to the table's rows or definition. Case is ignored, since servers differ in that. */
    public static String anyChange(String schema, String table) {
        return (schema + "." + table).toLowerCase(Locale.ROOT);
    }

    /** A delete, which may cascade to tables that the binlog does not name. */
    public static String deletes(String schema, String table) {
        return "DELETE " + anyChange(schema, table);
    }

    /** An update, which may cascade likewise. */
    public static String updates(String schema, String table) {
        return "UPDATE " + anyChange(schema, table);
    }

    /** The filter's key for a kind of change. Only its first half varies. */
    public static KeyHash key(String change) {
        return new KeyHash(KeyHash.of(change.getBytes(UTF_8)).first(), 0);
    }
}
