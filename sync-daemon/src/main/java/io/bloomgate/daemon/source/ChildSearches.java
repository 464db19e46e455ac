package io.bloomgate.daemon.source;

import static java.util.Objects.requireNonNull;

import io.bloomgate.daemon.source.cascade.ChildSearch;
import io.bloomgate.daemon.source.cascade.LinkedRow;
import io.bloomgate.daemon.source.cascade.Snapshots;
import io.bloomgate.format.KeyHash;
import java.time.Duration;
import java.util.Map;

/** Evicts the children of deleted parents, for all filters of one connection, on a thread of its own. */
final class ChildSearches {
    private static final Duration LONGEST_WAIT = Duration.ofMillis(200);

    /** Lets deletes gather, so that a stream of them does not keep the database busy. */
    private static final Duration PAUSE = Duration.ofMillis(20);

    private final Tap tap;
    private final Snapshots snapshots;

    ChildSearches(Tap tap, Snapshots snapshots) {
        this.tap = tap;
        this.snapshots = snapshots;
    }

    /** Runs until the thread is interrupted. */
    void serve() throws InterruptedException {
        try (snapshots) {
            while (true) {
                // Read first: each delete before this place is among those that are taken next.
                if (!snapshots.maySearch(tap.progress().reached().position())) {
                    Thread.sleep(PAUSE.toMillis());
                    continue;
                }
                long visible = tap.visibility().visible();
                Map<Watch, ChildSearch> searches = tap.takeSearches();
                // All are run before any is answered, which may wait for Redis.
                Map<Watch, Snapshots.Outcome> outcomes = snapshots.run(searches, visible);
                if (tap.needsSnapshots()) {
                    snapshots.openMissing(visible);
                } else {
                    snapshots.close();
                }
                for (Map.Entry<Watch, ChildSearch> search : searches.entrySet()) {
                    answer(search.getKey(), search.getValue(), requireNonNull(outcomes.get(search.getKey())));
                }
                tap.dropRowsBefore(snapshots.allHaveUpTo().orElse(visible));
                if (!searches.isEmpty()) {
                    Thread.sleep(PAUSE.toMillis());
                }
                tap.awaitDeletes(LONGEST_WAIT);
            }
        }
    }

    private void answer(Watch watch, ChildSearch search, Snapshots.Outcome outcome) throws InterruptedException {
        tap.answer(watch, () -> {
            if (outcome instanceof Snapshots.Found found) {
                for (KeyHash key : found.reached().keys()) {
                    watch.changes().touched(key, false);
                }
                for (LinkedRow row : found.reached().joinedRows()) {
                    watch.joining()
                            .onChanged(row, requireNonNull(watch.cascading().heldAt()));
                }
                watch.cascading().searchEnded(found.end());
            } else if (outcome instanceof Snapshots.Failed failed) {
                watch.changes()
                        .rowsChanged("a delete from " + search.firstParent() + " cascaded, and " + failed.reason());
                watch.cascading().searchEnded(null);
            }
        });
    }
}
