package io.bloomgate.daemon.source;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.cascade.ChildSearch;
import io.bloomgate.daemon.source.cascade.CurrentRows;
import io.bloomgate.daemon.source.cascade.JoinSearch;
import io.bloomgate.daemon.source.inspect.Database;
import io.bloomgate.format.KeyHash;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Evicts the keys that changes to joined tables reach, for all filters of one connection, on a thread of its own. */
final class JoinSearches {
    /** Lets changes gather, so that a stream of them does not keep the database busy. */
    private static final Duration PAUSE = Duration.ofMillis(10);

    private final Tap tap;
    private final Database database;
    private final CurrentRows tables;

    JoinSearches(Tap tap, Database database, CurrentRows tables) {
        this.tap = tap;
        this.database = database;
        this.tables = tables;
    }

    /** Runs until the thread is interrupted. */
    void serve() throws InterruptedException {
        try (tables) {
            while (true) {
                for (Map.Entry<Watch, JoinSearch> search :
                        tap.awaitJoinSearches().entrySet()) {
                    run(search.getKey(), search.getValue());
                }
                Thread.sleep(PAUSE.toMillis());
            }
        }
    }

    private void run(Watch watch, JoinSearch search) throws InterruptedException {
        try {
            tables.dropIfBroken();
            Set<KeyHash> keys = search.run(tables);
            BinlogPosition end = tables.end();
            tap.answer(watch, () -> {
                for (KeyHash key : keys) {
                    watch.changes().touched(key, false);
                }
                watch.joining().searchEnded(end);
            });
        } catch (ChildSearch.Abandoned e) {
            giveUp(watch, e.getMessage());
        } catch (SQLException | RuntimeException e) {
            tables.close();
            giveUp(watch, "what it reaches could not be looked up. " + database.explain(e));
        }
    }

    private void giveUp(Watch watch, @Nullable String cause) throws InterruptedException {
        tap.answer(watch, () -> {
            watch.changes().rowsChanged("a joined table changed, and " + cause);
            watch.joining().searchEnded(null);
        });
    }
}
