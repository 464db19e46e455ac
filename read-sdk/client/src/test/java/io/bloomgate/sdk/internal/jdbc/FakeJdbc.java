package io.bloomgate.sdk.internal.jdbc;

import com.google.common.base.Defaults;
import com.google.common.reflect.Reflection;
import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A driver that does nothing, and an announcer. Both note what they are asked for in one list. */
final class FakeJdbc implements Announcements {
    private final List<String> events = new ArrayList<>();
    private final ManualTimers clock = new ManualTimers();
    private final PendingWrites writes = new PendingWrites(this, clock);
    private final List<CompletableFuture<?>> announcements = new ArrayList<>();
    private Duration waitTakes = Duration.ZERO;
    private String failingMethod = "";
    private SQLException failure = new SQLException();

    PendingWrites writes() {
        return writes;
    }

    ManualTimers clock() {
        return clock;
    }

    /** Each is "soon", "announce", "wait", or the driver's "close". They are forgotten. */
    List<String> takeEvents() {
        List<String> taken = List.copyOf(events);
        events.clear();
        return taken;
    }

    int takeWaits() {
        return Collections.frequency(takeEvents(), "wait");
    }

    void waitTakes(Duration time) {
        waitTakes = time;
    }

    /** Makes the driver's methods of this name throw the result. */
    SQLException fail(String method) {
        failingMethod = method;
        failure = new SQLException(method);
        return failure;
    }

    DataSource watched() {
        return WatchedDataSource.of(driver(DataSource.class), Observer.of(writes));
    }

    Connection connection(boolean autocommits) throws SQLException {
        Connection connection = watched().getConnection();
        connection.setAutoCommit(autocommits);
        return connection;
    }

    <T> T driver(Class<T> type) {
        AtomicBoolean autocommits = new AtomicBoolean(true);
        return Reflection.newProxy(type, (proxy, method, arguments) -> {
            if (method.getName().equals(failingMethod)) {
                throw failure;
            }
            if (method.getName().equals("setAutoCommit")) {
                autocommits.set((Boolean) arguments[0]);
            } else if (method.getName().equals("close")) {
                events.add("close");
            }
            return method.getName().equals("getAutoCommit") ? autocommits.get() : result(method.getReturnType());
        });
    }

    private @Nullable Object result(Class<?> type) {
        return type.isInterface() ? driver(type) : Defaults.defaultValue(type);
    }

    @Override
    public void soon() {
        events.add("soon");
    }

    @Override
    public CompletableFuture<?> now() {
        events.add("announce");
        announcements.add(new CompletableFuture<>());
        return announcements.get(announcements.size() - 1);
    }

    @Override
    public void await(CompletableFuture<?> announcement) {
        events.add("wait");
        clock.pass(waitTakes);
        announcements.forEach(each -> each.complete(null));
    }
}
