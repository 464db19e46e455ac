package io.bloomgate.daemon.source.connection;

import static java.util.Objects.requireNonNull;

import io.bloomgate.daemon.source.dependents.ChildSearch;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.Snapshots;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.format.KeyHash;
import java.time.Duration;
import java.util.Map;

/** Evicts the children of deleted parents, for all filters of one connection, on a thread of its own. */
final class ChildSearches {
    private static final Duration LONGEST_WAIT = Duration.ofMillis(200);

    /** Lets deletes gather, so that a stream of them does not keep the database busy. */
    private static final Duration PAUSE = Duration.ofMillis(20);

    private final EventDispatcher dispatcher;
    private final Snapshots snapshots;

    ChildSearches(EventDispatcher dispatcher, Snapshots snapshots) {
        this.dispatcher = dispatcher;
        this.snapshots = snapshots;
    }

    /** Runs until the thread is interrupted. */
    void serve() throws InterruptedException {
        try (snapshots) {
            while (true) {
                // Read first: each delete before this place is among those that are taken next.
                if (!snapshots.maySearch(dispatcher.progress().reached().position())) {
                    Thread.sleep(PAUSE.toMillis());
                    continue;
                }
                long visible = dispatcher.visibility().visible();
                Map<Subscription, ChildSearch> searches = dispatcher.takeSearches();
                // All are run before any is answered, which may wait for Redis.
                Map<Subscription, Snapshots.Outcome> outcomes = snapshots.run(searches, visible);
                if (dispatcher.needsSnapshots()) {
                    snapshots.openMissing(visible);
                } else {
                    snapshots.close();
                }
                for (Map.Entry<Subscription, ChildSearch> search : searches.entrySet()) {
                    answer(search.getKey(), search.getValue(), requireNonNull(outcomes.get(search.getKey())));
                }
                dispatcher.dropRowsBefore(snapshots.allHaveUpTo().orElse(visible));
                if (!searches.isEmpty()) {
                    Thread.sleep(PAUSE.toMillis());
                }
                dispatcher.awaitDeletes(LONGEST_WAIT);
            }
        }
    }

    private void answer(Subscription subscription, ChildSearch search, Snapshots.Outcome outcome)
            throws InterruptedException {
        dispatcher.answer(subscription, () -> {
            if (outcome instanceof Snapshots.Found found) {
                for (KeyHash key : found.reached().keys()) {
                    subscription.changes().touched(key, false);
                }
                for (LinkedRow row : found.reached().joinedRows()) {
                    subscription
                            .joining()
                            .onChanged(
                                    row, requireNonNull(subscription.cascading().heldAt()));
                }
                subscription.cascading().searchEnded(found.end());
            } else if (outcome instanceof Snapshots.Failed failed) {
                subscription
                        .changes()
                        .rowsChanged("a delete from " + search.firstParent() + " cascaded, and " + failed.reason());
                subscription.cascading().searchEnded(null);
            }
        });
    }
}
