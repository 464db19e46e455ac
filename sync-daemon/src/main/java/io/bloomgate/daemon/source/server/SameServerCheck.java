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
 * Ties a connection to the server that first answered on it.
 *
 * <p>A proxy may choose a server for each request, and a lagging replica's rows look like the primary's. So {@link Sql}
 * sends {@link #QUERY} and the statement that matters as one request, which a proxy routes whole. That also works for
 * {@code SHOW}, and for a statement that fails or returns no rows.
 *
 * @param identity a digest that differs between two servers behind one address, and survives a restart
 */
public record SameServerCheck(String identity) {
    /** MariaDB has no server UUID. Each kind of server runs one of the two comments. */
    public static final String COLUMNS =
            "@@global.server_id, @@hostname, @@port, /*M! @@datadir */ /*!80000 @@server_uuid */";

    private static final int COLUMN_COUNT = 4;
    static final String QUERY = "SELECT " + COLUMNS + " LIMIT 1";

    private static final Map<Connection, SameServerCheck> PINS =
            new MapMaker().weakKeys().makeMap();

    /** From a row that begins with {@link #COLUMNS}. */
    static SameServerCheck of(List<String> row) {
        return new SameServerCheck(Hashing.farmHashFingerprint64()
                .hashString(row.subList(0, COLUMN_COUNT).toString(), UTF_8)
                .toString());
    }

    public static SameServerCheck ask(Connection connection) throws SQLException {
        return of(Sql.rows(connection, QUERY).get(0));
    }

    static @Nullable SameServerCheck on(Connection connection) {
        return PINS.get(connection);
    }

    public void attachTo(Connection connection) {
        PINS.put(connection, this);
    }

    /** The rest of a row that begins with {@link #COLUMNS}. */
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
