package io.bloomgate.daemon.source.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.MapMaker;
import com.google.common.hash.Hashing;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Checks that every statement on a connection runs on the server that answered its first.
 *
 * <p>A proxy may choose a server for each request, and a lagging replica's rows look like the primary's. So {@link Sql}
 * sends {@link #QUERY} and the real statement as one request, which a proxy routes as a whole. Unlike extra columns,
 * that also works for {@code SHOW}, and for a statement that fails or returns no rows.
 *
 * @param identity a digest that differs between two servers behind one address, and survives a restart
 */
public record SameServerCheck(String identity) {
    /** The columns that identify a server. MariaDB has no UUID, so each kind of server runs one of the two comments. */
    public static final String COLUMNS =
            "@@global.server_id, @@hostname, @@port, /*M! @@datadir */ /*!80000 @@server_uuid */";

    private static final int COLUMN_COUNT = 4;
    static final String QUERY = "SELECT " + COLUMNS + " LIMIT 1";

    private static final Map<Connection, SameServerCheck> BY_CONNECTION =
            new MapMaker().weakKeys().makeMap();

    /** Reads a row that begins with {@link #COLUMNS}. */
    static SameServerCheck of(List<String> row) {
        return new SameServerCheck(Hashing.farmHashFingerprint64()
                .hashString(row.subList(0, COLUMN_COUNT).toString(), UTF_8)
                .toString());
    }

    public static SameServerCheck ask(Connection connection) throws SQLException {
        return of(Sql.rows(connection, QUERY).get(0));
    }

    static @Nullable SameServerCheck on(Connection connection) {
        return BY_CONNECTION.get(connection);
    }

    /** Makes {@link Sql} apply this check to each later query on the connection. */
    public void attachTo(Connection connection) {
        BY_CONNECTION.put(connection, this);
    }

    /** Checks a row that begins with {@link #COLUMNS}, and returns its other columns. */
    public List<String> checked(List<String> row) throws OtherServerException {
        check(row);
        return row.subList(COLUMN_COUNT, row.size());
    }

    void check(List<String> row) throws OtherServerException {
        if (!equals(of(row))) {
            throw new OtherServerException();
        }
    }
}
