package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.WriteScope;
import org.jspecify.annotations.Nullable;

/**
 * Holds the {@link Bloomgate} that announces the application's writes. Data sources are made and used before it, as for
 * migrations. Under {@code read-own-writes=false} it never comes.
 */
final class OwnWrites {
    private volatile @Nullable Bloomgate gate;
    private volatile boolean hasEarlyCommit;

    void announceThrough(Bloomgate made) {
        gate = made;
        if (hasEarlyCommit) {
            made.announceWrite();
        }
    }

    @Nullable
    Bloomgate gate() {
        return gate;
    }

    /** Keeps a commit that there is no gate to announce yet. */
    void noteIfEarly() {
        if (gate == null) {
            hasEarlyCommit = true;
        }
    }

    /** For a commit of this thread that no watched connection has seen. */
    void noteUnseenCommit() {
        noteIfEarly();
        Bloomgate known = gate;
        if (known != null) {
            try (WriteScope scope = known.writeScope()) {
                scope.noteCommit();
            }
        }
    }
}
