package io.bloomgate.daemon.publish;

import io.bloomgate.format.Mode;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A filter's mode. One that was switched live outlasts its leader, until the configured one changes. It runs under the
 * {@link Publisher}'s lock.
 */
final class ModeSwitch {
    private Mode configured = Mode.ENFORCE;
    private Mode current = Mode.ENFORCE;
    private boolean switched;
    private CompletableFuture<?> written = CompletableFuture.completedFuture(null);

    /** {@code fields}: what the last leader left in the partitions. */
    void inherit(Mode fromSettings, Stream<String> fields) {
        configured = fromSettings;
        if (!switched) {
            current = fields.filter(field -> field.equals(Mode.inEffect(field).overriding(configured)))
                    .map(Mode::inEffect)
                    .findFirst()
                    .orElse(configured);
        }
    }

    CompletableFuture<?> switchTo(Mode next) {
        current = next;
        switched = true;
        written = new CompletableFuture<>();
        return written;
    }

    Mode current() {
        return current;
    }

    /** As a partition's state holds it. */
    String field() {
        return current.overriding(configured);
    }

    boolean isSwitching() {
        return !written.isDone();
    }

    void markWritten() {
        written.complete(null);
    }
}
