package io.bloomgate.daemon.inspect;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Source;
import io.bloomgate.daemon.config.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds a filter's table and column, and refuses those whose every change the daemon could not follow. */
public final class Inspector {
    private static final Set<String> INTEGER_TYPES = Set.of("tinyint", "smallint", "mediumint", "int", "bigint");
    private static final Set<String> ENGINES = Set.of("InnoDB", "MyISAM", "Aria");
    private static final String OF_TABLE = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

    record Column(String name, String type, String fullType, String extra) {}

    private Inspector() {}

    public static Table inspect(Primary primary, Source source) throws SQLException {
        synchronized (primary) {
            Connection connection = primary.connection();
            TableName name = primary.server().foldsNames() ? source.table().lowerCase() : source.table();
            checkKind(primary, source, name);
            if (!primary.logs(name.schema())) {
                throw new Refusal("The server keeps the schema '" + name.schema() + "' out of its binlog. Change its"
                        + " binlog_do_db or binlog_ignore_db option.");
            }
            List<Column> columns = columns(connection, name);
            KeyColumn key = keyColumn(source, columns);
            try {
                return new Table(primary.server(), name, columns.size(), key, Cascades.reaching(connection, name));
            } catch (SQLSyntaxErrorException e) {
                throw new Refusal("Cannot read the definition of " + name + " (" + e.getMessage()
                        + "). GRANT SELECT on the whole table to the daemon's account.");
            }
        }
    }

    private static void checkKind(Primary primary, Source source, TableName name) throws SQLException {
        List<List<String>> found = Sql.rows(
                primary.connection(),
                "SELECT TABLE_TYPE, ENGINE FROM information_schema.TABLES" + OF_TABLE,
                name.schema(),
                name.table());
        if (found.isEmpty()) {
            throw new Refusal("The table " + name + " does not exist, or the account may not read it. Check "
                    + source.setting("table") + ", and GRANT SELECT ON " + name.quoted() + " to the account.");
        }
        String kind = found.get(0).get(0);
        String engine = found.get(0).get(1);
        if (!kind.equals("BASE TABLE")) {
            throw new Refusal(name + " is of the type " + kind + ", which is not supported. Set "
                    + source.setting("table") + " to an ordinary table.");
        }
        if (!ENGINES.contains(engine)) {
            throw new Refusal(name + " uses the " + engine + " engine, which is not supported. Convert it to InnoDB.");
        }
        boolean hasHiddenColumn = primary.server().mariaDb()
                && !Sql.rows(
                                primary.connection(),
                                "SELECT 1 FROM information_schema.STATISTICS" + OF_TABLE + " AND INDEX_TYPE = 'HASH'",
                                name.schema(),
                                name.table())
                        .isEmpty();
        if (hasHiddenColumn) {
            throw new Refusal(name + " has a UNIQUE ... USING HASH index, whose hidden column cannot be decoded."
                    + " Replace it with a unique index on a prefix or on a stored hash.");
        }
    }

    private static KeyColumn keyColumn(Source source, List<Column> columns) {
        Column column = columns.stream()
                .filter(each -> each.name().equalsIgnoreCase(source.column()))
                .findFirst()
                .orElseThrow(() -> new Refusal("The table " + source.table() + " has no column '" + source.column()
                        + "'. Set " + source.setting("column") + " to one of: "
                        + columns.stream().map(Column::name).collect(Collectors.joining(", "))));
        if (!INTEGER_TYPES.contains(column.type())) {
            throw new Refusal(source + " is " + column.fullType() + ", which is not supported yet. Set "
                    + source.setting("column") + " to an integer column.");
        }
        if (column.extra().contains("VIRTUAL")) {
            throw new Refusal(source + " is a virtual column, which the binlog may lack. Make it STORED.");
        }
        boolean beyondLong = column.type().equals("bigint") && column.fullType().contains("unsigned");
        return new KeyColumn(column.name(), columns.indexOf(column), beyondLong);
    }

    static List<Column> columns(Connection connection, TableName table) throws SQLException {
        return Sql.rows(
                        connection,
                        "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, EXTRA FROM information_schema.COLUMNS" + OF_TABLE
                                + " ORDER BY ORDINAL_POSITION",
                        table.schema(),
                        table.table())
                .stream()
                .map(row -> new Column(row.get(0), row.get(1), row.get(2), row.get(3)))
                .toList();
    }

    /** Whether the keys can be read in order without sorting the table. */
    public static boolean keyIsIndexed(Connection connection, Table table) throws SQLException {
        return !Sql.rows(
                        connection,
                        "SELECT 1 FROM information_schema.STATISTICS" + OF_TABLE
                                + " AND COLUMN_NAME = ? AND SEQ_IN_INDEX = 1 AND SUB_PART IS NULL AND INDEX_TYPE = 'BTREE'",
                        table.name().schema(),
                        table.name().table(),
                        table.key().name())
                .isEmpty();
    }
}
