package io.bloomgate.sdk.internal.jdbc;

import io.bloomgate.sdk.internal.tables.LoadReads;
import java.lang.reflect.Method;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A plain, prepared or callable statement that runs its SQL through its connection's {@link CommitTracker}. Its results
 * are the driver's own, so reading a row costs nothing more, unless they are updatable.
 */
final class WatchedStatement extends JdbcProxy<Statement> {
    private final Object connection;
    private final CommitTracker tracker;
    private final PlaceFinder places;
    private final @Nullable Sql prepared;
    private final boolean isUpdatable;
    private final List<Sql> batch = new ArrayList<>();
    private final List<@Nullable Object> parameters = new ArrayList<>();

    WatchedStatement(
            Statement target,
            Object connection,
            CommitTracker tracker,
            PlaceFinder places,
            @Nullable Sql prepared,
            boolean isUpdatable) {
        super(target);
        this.connection = connection;
        this.tracker = tracker;
        this.places = places;
        this.prepared = prepared;
        this.isUpdatable = isUpdatable;
    }

    @Override
    @Nullable
    Object handle(Object proxy, Method method, Object[] arguments) throws Throwable {
        Object result =
                switch (method.getName()) {
                    case "execute", "executeQuery", "executeUpdate", "executeLargeUpdate" ->
                        run(
                                sqlOf(arguments),
                                arguments.length == 0 ? parameters : List.of(),
                                () -> forward(method, arguments));
                    case "executeBatch", "executeLargeBatch" -> {
                        try {
                            yield run(batch, List.of(), () -> forward(method, arguments));
                        } finally {
                            batch.clear();
                        }
                    }
                    case "addBatch" -> {
                        forward(method, arguments);
                        if (arguments.length > 0 || batch.isEmpty()) {
                            batch.addAll(sqlOf(arguments));
                        }
                        yield null;
                    }
                    case "clearBatch" -> {
                        batch.clear();
                        yield forward(method, arguments);
                    }
                    // The driver is asked all the same, since it throws if the statement is closed.
                    case "getConnection" -> forward(method, arguments) == null ? null : connection;
                    default -> {
                        Object forwarded = forward(method, arguments);
                        noteIfParameter(method, arguments);
                        yield forwarded;
                    }
                };
        return isUpdatable && result != null && method.getReturnType() == ResultSet.class
                ? new UpdatableRows((ResultSet) result, proxy).newProxy(ResultSet.class)
                : result;
    }

    private @Nullable Object run(List<Sql> statements, List<@Nullable Object> bound, CommitTracker.Call call)
            throws Throwable {
        LoadReads load = LoadReads.current();
        for (Sql sql : statements) {
            if (load != null) {
                load.add(new LoadReads.Query(places.place(), sql.text(), new ArrayList<>(bound)));
            }
            if (sql.mayChangeSchema()) {
                places.onChangeOfSchema();
            }
        }
        return tracker.run(statements, call);
    }

    /** The driver has accepted the call, so the parameter's number is within bounds. */
    private void noteIfParameter(Method method, Object[] arguments) {
        if (arguments.length > 1
                && arguments[0] instanceof Integer number
                && number > 0
                && method.getName().startsWith("set")) {
            while (parameters.size() < number) {
                parameters.add(null);
            }
            parameters.set(number - 1, method.getName().equals("setNull") ? null : arguments[1]);
        }
    }

    /** Empty if the call names no SQL, which the driver will refuse. */
    private List<Sql> sqlOf(Object[] arguments) {
        if (arguments.length > 0) {
            return arguments[0] instanceof String text ? List.of(Sql.of(text)) : List.of();
        }
        return prepared == null ? List.of() : List.of(prepared);
    }

    private final class UpdatableRows extends JdbcProxy<ResultSet> {
        private final Object statement;

        UpdatableRows(ResultSet target, Object statement) {
            super(target);
            this.statement = statement;
        }

        @Override
        @Nullable
        Object handle(Object proxy, Method method, Object[] arguments) throws Throwable {
            return switch (method.getName()) {
                // The driver writes the SQL, so the method's name stands for it.
                case "insertRow", "updateRow", "deleteRow" ->
                    tracker.run(
                            List.of(new Sql(method.getName(), Sql.Effect.WRITES_ROWS, false)),
                            () -> forward(method, arguments));
                case "getStatement" -> forward(method, arguments) == null ? null : statement;
                default -> forward(method, arguments);
            };
        }
    }
}
