package io.bloomgate.sdk.internal.jdbc;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A connection that tells its {@link CommitTracker} when a transaction ends, and whose statements are watched. */
public final class WatchedConnection extends JdbcProxy<Connection> {
    private final CommitTracker tracker;
    private final PlaceFinder places;

    private WatchedConnection(Connection target, Observer observer) {
        super(target);
        tracker = new CommitTracker(target, observer);
        places = new PlaceFinder(target);
    }

    public static Connection of(Connection target, Observer observer) {
        return (Connection) new WatchedConnection(target, observer).newProxy(Connection.class);
    }

    /** The connection that {@link #of} was given. Any other connection is returned as it is. */
    public static Connection targetOf(Connection connection) {
        return Proxy.isProxyClass(connection.getClass())
                        && Proxy.getInvocationHandler(connection) instanceof WatchedConnection watched
                ? watched.target()
                : connection;
    }

    @Override
    @Nullable
    Object handle(Object proxy, Method method, Object[] arguments) throws Throwable {
        CommitTracker.Call call = () -> forward(method, arguments);
        return switch (method.getName()) {
            case "createStatement" -> watched(proxy, method, arguments, null);
            case "prepareStatement", "prepareCall" -> watched(proxy, method, arguments, (String) arguments[0]);
            case "commit" -> tracker.commit(call);
            case "rollback" -> arguments.length == 0 ? tracker.rollBack(call) : call.run();
            case "setAutoCommit" -> (Boolean) arguments[0] ? tracker.turnAutocommitOn(call) : call.run();
            case "setReadOnly" -> {
                places.onReadOnly((Boolean) arguments[0]);
                yield call.run();
            }
            case "setCatalog", "setSchema" -> {
                places.onChangeOfSchema();
                yield call.run();
            }
            case "close", "abort" -> tracker.close(call);
            default -> call.run();
        };
    }

    private @Nullable Object watched(Object proxy, Method factory, Object[] arguments, @Nullable String sql)
            throws Throwable {
        if (!(forward(factory, arguments) instanceof Statement statement)) {
            return null;
        }
        // The concurrency follows the result's type, which follows the SQL if there is any.
        int concurrencyAt = factory.getName().equals("createStatement") ? 1 : 2;
        boolean isUpdatable =
                arguments.length > concurrencyAt && arguments[concurrencyAt].equals(ResultSet.CONCUR_UPDATABLE);
        return new WatchedStatement(statement, proxy, tracker, places, sql == null ? null : Sql.of(sql), isUpdatable)
                .newProxy(factory.getReturnType());
    }
}
