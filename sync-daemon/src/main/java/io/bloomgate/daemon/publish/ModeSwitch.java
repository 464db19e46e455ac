package io.bloomgate.daemon.publish;

import io.bloomgate.format.Mode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A filter's mode. A mode that an operator has switched to survives a change of leader, until the configured mode
 * changes. It runs under the {@link Publisher}'s lock.
 */
final class ModeSwitch {
    private final Executor completions;
    private Mode configured = Mode.ENFORCE;
    private Mode current = Mode.ENFORCE;
    private boolean switched;
    private @Nullable CompletableFuture<Mode> written;

    ModeSwitch(Executor completions) {
        this.completions = completions;
    }

    /** {@code fields}: the {@code mode} field that the last leader left in each partition. */
    void inherit(Mode fromSettings, Stream<String> fields) {
        configured = fromSettings;
        if (!switched) {
            current = fields.filter(field -> field.equals(Mode.inEffect(field).overriding(configured)))
                    .map(Mode::inEffect)
                    .findFirst()
                    .orElse(configured);
        }
    }

    /** Completes with the mode that was written, or with the one that superseded it. */
    CompletableFuture<Mode> switchTo(Mode next) {
        if (next != current) {
            current = next;
            endSwitch();
        }
        switched = true;
        if (written == null) {
            written = new CompletableFuture<>();
        }
        return written;
    }

    Mode current() {
        return current;
    }

    /** The value of a partition's {@code mode} field. */
    String field() {
        return current.overriding(configured);
    }

    boolean isSwitching() {
        return written != null;
    }

    /** Call this when Redis has the current mode, or a later switch has replaced this one. */
    void endSwitch() {
        Mode outcome = current;
        if (written != null) {
            written.completeAsync(() -> outcome, completions);
            written = null;
        }
    }
}
