package io.bloomgate.sdk.internal.jdbc;

import io.bloomgate.sdk.internal.announce.Announcer;
import io.bloomgate.sdk.internal.runtime.Threads;
import java.util.concurrent.CompletableFuture;

/** What {@link PendingWrites} needs of the {@link Announcer}, so that a test can stand in for it. No method throws. */
public interface Announcements {
    /** Has one made in the background. */
    void soon();

    /** Completes when all readers show the commits so far. It never fails. */
    CompletableFuture<?> now();

    /** An interrupt ends the wait, and its flag stays set. */
    void await(CompletableFuture<?> announcement);

    static Announcements of(Announcer announcer, Threads threads) {
        return new Announcements() {
            @Override
            public void soon() {
                announcer.announceSoon();
            }

            @Override
            public CompletableFuture<?> now() {
                return announcer.announce();
            }

            @Override
            public void await(CompletableFuture<?> announcement) {
                threads.awaitEnd(announcement, Announcer.LONGEST_WAIT);
            }
        };
    }
}
