package io.bloomgate.e2e.keys;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/** One session on the server, which serves as the loader and as the oracle. */
final class Lookup {
    final Bloomgate gate;
    final AtomicInteger loads = new AtomicInteger();
    private final Connection connection;

    Lookup(Rig rig) throws SQLException {
        connection = rig.own(rig.database.connect());
        gate = rig.connect(Bloomgate.builder(rig.redis().url())
                .fenceWait(Duration.ofMinutes(1))
                .redisTimeout(Duration.ofMinutes(1)));
    }

    <K> CacheBuilder<K, String> cache(String filter, Class<K> keyType) {
        return gate.cache(filter + "-" + keyType.getSimpleName().replace("[]", "s"), keyType, String.class)
                .filter(filter)
                .deadline(Duration.ofMinutes(2));
    }

    Optional<String> load(String sql, Object... parameters) throws SQLException {
        loads.incrementAndGet();
        return ask(sql, parameters);
    }

    /** The first column of the first row, if there is one and it is not null. */
    synchronized Optional<String> ask(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            if (!statement.execute()) {
                return Optional.empty();
            }
            try (ResultSet rows = statement.getResultSet()) {
                return rows.next() ? Optional.ofNullable(rows.getString(1)) : Optional.empty();
            }
        }
    }
}
