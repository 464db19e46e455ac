package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.internal.jdbc.Observer;
import io.bloomgate.sdk.internal.jdbc.PendingWrites;
import io.bloomgate.sdk.internal.jdbc.WatchedConnection;
import io.bloomgate.sdk.internal.jdbc.WatchedDataSource;
import java.sql.Connection;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * {@link Bloomgate#watch} for a framework, which may have its data sources before it has a {@link Bloomgate}, and wants
 * to know what they run. The protected methods are called on the thread that uses the connection, and must not throw.
 */
public abstract class JdbcWatcher {
    private final Observer observer = new Observer(this::pendingWrites, this::onStatement, this::onCommit);

    /** For subclasses. */
    protected JdbcWatcher() {}

    /** Who announces commits. While it is null, they are not announced. */
    protected abstract @Nullable Bloomgate gate();

    /** A statement has ended, perhaps with a failure. One that does not look like a query may write. */
    protected abstract void onStatement(String sql, boolean mayWrite);

    /** A write has been committed, or may have been. */
    protected abstract void onCommit();

    private @Nullable PendingWrites pendingWrites() {
        Bloomgate gate = gate();
        return gate == null ? null : gate.pendingWrites();
    }

    /** Has this gate's entries follow the tables that their loads read. Call it before the first load. */
    public final void informLoadsOf(Bloomgate gate) {
        gate.watchLoads();
    }

    /** Like {@link Bloomgate#watch}. */
    public final DataSource watch(DataSource dataSource) {
        return WatchedDataSource.of(requireNonNull(dataSource), observer);
    }

    /** Like {@link Bloomgate#watch}, for one connection. */
    public final Connection watch(Connection connection) {
        return WatchedConnection.of(requireNonNull(connection), observer);
    }

    /** The connection that a watched one stands in for, as its pool knows it. Any other is returned as it is. */
    public static Connection unwatched(Connection connection) {
        return WatchedConnection.targetOf(connection);
    }
}
