package io.bloomgate.sdk.internal.load;

import com.google.common.base.Throwables;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Tells a failure of the database from a loader that answers by throwing, as with a 404 or a 403. An old value may be
 * given only for the first.
 */
public final class DatabaseFailures {
    private static final List<Class<?>> NO_ANSWER = List.of(
            OverloadException.class,
            DeadlineException.class,
            TimeoutException.class,
            InterruptedException.class,
            InterruptedIOException.class,
            SocketException.class,
            UnknownHostException.class);

    /** The classes of SQLSTATE for "no data", and for a stored program's own {@code SIGNAL}. */
    private static final List<String> ANSWERS_IN_SQL = List.of("02", "45");

    private DatabaseFailures() {}

    public static boolean include(Throwable failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(DatabaseFailures::isFailureItself);
    }

    private static boolean isFailureItself(Throwable cause) {
        if (cause instanceof SQLException sql) {
            return ANSWERS_IN_SQL.stream().noneMatch(Objects.toString(sql.getSQLState())::startsWith);
        }
        return NO_ANSWER.stream().anyMatch(type -> type.isInstance(cause))
                || Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass)
                        .anyMatch(type -> type.getName().equals("io.r2dbc.spi.R2dbcException"));
    }
}
