package io.bloomgate.sdk.internal.jdbc;

import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whom a watched connection tells of its work, on the thread that does it.
 *
 * @param writes gives null while commits are not to be announced
 * @param onStatement is given the SQL of each statement that has ended, and whether it may have written
 * @param onCommit is run when a write has been committed, or may have been
 */
public record Observer(
        Supplier<@Nullable PendingWrites> writes, BiConsumer<String, Boolean> onStatement, Runnable onCommit) {
    /** One that only announces. */
    public static Observer of(PendingWrites writes) {
        return new Observer(() -> writes, (sql, mayWrite) -> {}, () -> {});
    }
}
