package io.bloomgate.sdk.internal.jdbc;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.internal.tables.LoadReads.Place;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the server and the schema that one watched connection leads to. The server is asked before a load's first
 * statement, and its answer is kept with the driver's connection, which outlives the pool's handle.
 */
final class PlaceFinder {
    private static final Place UNKNOWN = new Place(null, "");
    private static final List<Class<?>> DRIVERS_CONNECTIONS =
            loadable("com.mysql.cj.jdbc.JdbcConnection", "org.mariadb.jdbc.Connection");

    /** A driver with several hosts sends a read-only connection to a replica. */
    private record Known(Place place, boolean wasReadOnly) {}

    /** Such a driver also moves a connection when a host fails, so an answer is not kept for long. */
    private static final Cache<Object, Known> KNOWN = Caffeine.newBuilder()
            .executor(Runnable::run)
            .weakKeys()
            .expireAfterWrite(Duration.ofSeconds(10))
            .build();

    private final Connection connection;
    private @Nullable Place place;
    private boolean isReadOnly;
    private boolean hasLeftItsSchema;

    PlaceFinder(Connection connection) {
        this.connection = connection;
    }

    private static List<Class<?>> loadable(String... names) {
        List<Class<?>> found = new ArrayList<>();
        for (String name : names) {
            try {
                found.add(Class.forName(name, false, PlaceFinder.class.getClassLoader()));
            } catch (ClassNotFoundException otherDriver) {
                // An application has only one of them.
            }
        }
        return found;
    }

    void onReadOnly(boolean readOnly) {
        place = readOnly == isReadOnly ? place : null;
        isReadOnly = readOnly;
    }

    /** The pool may or may not put the schema back, so nothing is kept of this connection until its next use. */
    void onChangeOfSchema() {
        place = null;
        hasLeftItsSchema = true;
        try {
            KNOWN.invalidate(driversConnection());
        } catch (SQLException closed) {
            // It will not be used again.
        }
    }

    Place place() {
        if (place == null) {
            try {
                place = find(driversConnection());
            } catch (SQLException | RuntimeException e) {
                // The application must get its own statement's result or failure.
                return UNKNOWN;
            }
        }
        return place;
    }

    private Connection driversConnection() throws SQLException {
        for (Class<?> type : DRIVERS_CONNECTIONS) {
            if (connection.isWrapperFor(type)) {
                return (Connection) connection.unwrap(type);
            }
        }
        return connection;
    }

    private Place find(Connection own) throws SQLException {
        Known known = KNOWN.getIfPresent(own);
        if (known == null || known.wasReadOnly() != isReadOnly) {
            known = new Known(ask(own), isReadOnly);
            if (!hasLeftItsSchema) {
                KNOWN.put(own, known);
            }
        }
        return known.place();
    }

    private static Place ask(Connection own) throws SQLException {
        // Another database would refuse the query, and might end the transaction for that.
        if (!own.getMetaData().getDatabaseProductName().matches("(?i).*(mysql|mariadb).*")) {
            return UNKNOWN;
        }
        try (Statement statement = own.createStatement();
                ResultSet row = statement.executeQuery("SELECT " + Tables.SERVER_IDENTITY + ", DATABASE()")) {
            return row.next() ? new Place(row.getString(1), requireNonNullElse(row.getString(2), "")) : UNKNOWN;
        }
    }
}
