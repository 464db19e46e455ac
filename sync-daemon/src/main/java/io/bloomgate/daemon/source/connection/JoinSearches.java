package io.bloomgate.daemon.source.connection;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dependents.ChildSearch;
import io.bloomgate.daemon.source.dependents.CurrentRows;
import io.bloomgate.daemon.source.dependents.JoinSearch;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.server.Database;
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

    private final EventDispatcher dispatcher;
    private final Database database;
    private final CurrentRows tables;

    JoinSearches(EventDispatcher dispatcher, Database database, CurrentRows tables) {
        this.dispatcher = dispatcher;
        this.database = database;
        this.tables = tables;
    }

    /** Runs until the thread is interrupted. */
    void serve() throws InterruptedException {
        try (tables) {
            while (true) {
                for (Map.Entry<Subscription, JoinSearch> search :
                        dispatcher.awaitJoinSearches().entrySet()) {
                    run(search.getKey(), search.getValue());
                }
                Thread.sleep(PAUSE.toMillis());
            }
        }
    }

    private void run(Subscription subscription, JoinSearch search) throws InterruptedException {
        try {
            tables.dropIfBroken();
            Set<KeyHash> keys = search.run(tables);
            BinlogPosition end = tables.end();
            dispatcher.answer(subscription, () -> {
                for (KeyHash key : keys) {
                    subscription.changes().touched(key, false);
                }
                subscription.joining().searchEnded(end);
            });
        } catch (ChildSearch.Abandoned e) {
            giveUp(subscription, e.getMessage());
        } catch (SQLException | RuntimeException e) {
            tables.close();
            giveUp(subscription, "what it reaches could not be looked up. " + database.explain(e));
        }
    }

    private void giveUp(Subscription subscription, @Nullable String cause) throws InterruptedException {
        dispatcher.answer(subscription, () -> {
            subscription.changes().rowsChanged("a joined table changed, and " + cause);
            subscription.joining().searchEnded(null);
        });
    }
}
