package io.bloomgate.sdk.internal.jdbc;

import java.io.Closeable;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ConnectionBuilder;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A data source, or one of its {@link ConnectionBuilder}s, whose connections are watched. */
public final class WatchedDataSource extends JdbcProxy<Object> {
    private final Observer observer;

    private WatchedDataSource(Object target, Observer observer) {
        super(target);
        this.observer = observer;
    }

    /** The result can be closed if the target can. */
    public static DataSource of(DataSource target, Observer observer) {
        return (DataSource) new WatchedDataSource(target, observer)
                .newProxy(Stream.of(DataSource.class, Closeable.class, AutoCloseable.class)
                        .filter(type -> type.isInstance(target))
                        .toArray(Class<?>[]::new));
    }

    @Override
    @Nullable
    Object handle(Object proxy, Method method, Object[] arguments) throws Throwable {
        Object result = forward(method, arguments);
        if (result != null && method.getReturnType() == ConnectionBuilder.class) {
            return new WatchedDataSource(result, observer).newProxy(ConnectionBuilder.class);
        }
        return result instanceof Connection connection ? WatchedConnection.of(connection, observer) : result;
    }
}
