package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.server.LoggedSchemas;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Lists the tables that a pattern with a star or a range matches. A server lists only what the account may read, and
 * gives no sign of the rest. So the pattern is refused unless the account could read any table that it might match.
 */
record WildcardTables(PrimaryConnection primary, LoggedSchemas logged, TablePattern pattern) {
    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("mysql", "sys", "information_schema", "performance_schema");
    /** A table name that nobody uses, so that only a grant on the whole schema can cover it. */
    private static final String UNUSED_NAME = "bloomgate probe";

    List<TableName> tables() throws SQLException {
        checkLogged();
        // Grants are checked before and after listing, since a grant may come or go meanwhile.
        checkGrants();
        List<TableName> tables = new ArrayList<>();
        for (String schema : schemas()) {
            column("SHOW TABLES FROM " + TableName.quote(schema)).stream()
                    .map(table -> new TableName(schema, table))
                    .filter(table -> pattern.matches(table, primary.server().foldsNames()))
                    .forEach(tables::add);
        }
        checkGrants();
        return tables;
    }

    /** Unlike {@code SHOW DATABASES}, this works under {@code skip_show_database}. */
    private List<String> schemas() throws SQLException {
        return matching(column("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA ORDER BY 1"));
    }

    private List<String> matching(List<String> schemas) {
        return schemas.stream()
                .filter(schema ->
                        pattern.schema().matches(schema, primary.server().foldsNames()))
                .filter(schema -> !SYSTEM_SCHEMAS.contains(schema))
                .toList();
    }

    /** Refuses a pattern that could match a schema that is not logged, since the daemon would miss new tables there. */
    private void checkLogged() {
        if (!pattern.schema().wild()) {
            return;
        }
        if (!logged.only().isEmpty()) {
            throw unlogged("any new schema");
        }
        List<String> ignored = matching(logged.ignored());
        if (!ignored.isEmpty()) {
            throw unlogged("the schema '" + ignored.get(0) + "'");
        }
    }

    private void checkGrants() throws SQLException {
        if (!pattern.schema().wild()) {
            requireWhole(List.of(pattern.schema().text()));
            return;
        }
        Grants grants = new Grants(column("SHOW GRANTS"), primary.server().foldsNames());
        // A grant that the server shows may not be in force, so it is also tried.
        if (!grants.cover(pattern.schema())
                || !mayReadWhole(pattern.schema().text().replace('*', '~'))) {
            throw lacking(hasLiteralGrants() ? "*" : TableName.quote(Grants.narrowest(pattern.schema())));
        }
        requireWhole(matching(grants.revoked()));
        // For a schema that has a narrower grant of other privileges, the server ignores the wide grant.
        requireWhole(schemas());
    }

    /** Under MySQL's {@code partial_revokes}, a grant's {@code %} and {@code _} are plain characters. */
    private boolean hasLiteralGrants() throws SQLException {
        return Sql.rows(primary.connection(), "SHOW GLOBAL VARIABLES LIKE 'partial_revokes'").stream()
                .anyMatch(row -> row.get(1).equals("ON"));
    }

    private void requireWhole(List<String> schemas) throws SQLException {
        for (String schema : schemas) {
            if (!mayReadWhole(schema)) {
                throw lacking(TableName.quote(schema));
            }
        }
    }

    /**
     * Queries a table that does not exist. The server admits that only to an account that may read the whole schema.
     */
    private boolean mayReadWhole(String schema) throws SQLException {
        try {
            column("SELECT 1 FROM " + new TableName(schema, UNUSED_NAME).quoted() + " LIMIT 0");
            return true;
        } catch (SQLSyntaxErrorException e) {
            return Sql.isNoSuchTable(e);
        }
    }

    private Refusal lacking(String schemas) throws SQLException {
        String account = column("SELECT CURRENT_USER()").get(0);
        int at = account.lastIndexOf('@');
        return new Refusal("The account may not read every table that " + pattern + " could match, so the filter could"
                + " lack rows. List the tables by name, or run GRANT SELECT ON " + schemas + ".* TO "
                + TableName.quote(account.substring(0, at)) + "@" + TableName.quote(account.substring(at + 1)));
    }

    private Refusal unlogged(String schemas) {
        return new Refusal("The server keeps " + schemas + " out of its binlog, and " + pattern + " could match tables"
                + " there. Name each schema in full, or change the server's binlog_do_db or binlog_ignore_db option.");
    }

    private List<String> column(String sql) throws SQLException {
        return Sql.rows(primary.connection(), sql).stream()
                .map(row -> row.get(0))
                .toList();
    }
}
