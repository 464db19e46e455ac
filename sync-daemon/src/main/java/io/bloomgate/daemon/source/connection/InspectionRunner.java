package io.bloomgate.daemon.source.connection;

import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Inspects filters' tables while the stream goes on. Each inspection has a connection of its own, so that a lock or a
 * full server holds up nothing else.
 */
final class InspectionRunner {
    /** A few, so that one filter's locked table does not keep another filter waiting. */
    static final int THREADS = 3;

    private static final Logger LOG = LoggerFactory.getLogger(InspectionRunner.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    private final Database database;
    private final ServerInfo server;
    private final EventDispatcher dispatcher;
    private final Map<Subscription, Subscriber> subscribers;
    private final Set<Subscription> delayed = ConcurrentHashMap.newKeySet();

    InspectionRunner(
            Database database,
            ServerInfo server,
            EventDispatcher dispatcher,
            Map<Subscription, Subscriber> subscribers) {
        this.database = database;
        this.server = server;
        this.dispatcher = dispatcher;
        this.subscribers = subscribers;
    }

    /** Runs until the thread is interrupted. */
    void serve() throws InterruptedException {
        while (true) {
            Subscription subscription = dispatcher.toInspect().take();
            InspectionResult found;
            try (PrimaryConnection primary = database.connectTo(server)) {
                found = InspectionResult.of(Objects.requireNonNull(subscribers.get(subscription)), primary);
            } catch (SQLException | RuntimeException e) {
                if (delayed.add(subscription) && !dispatcher.hasEnded()) {
                    LOG.warn(
                            "The tables of filter '{}' cannot be inspected yet. {} (trying again)",
                            subscription.spec().filter(),
                            database.explain(e));
                }
                Thread.sleep(RETRY_PAUSE.toMillis());
                dispatcher.toInspect().add(subscription);
                continue;
            }
            delayed.remove(subscription);
            offer(subscription, found);
        }
    }

    private void offer(Subscription subscription, InspectionResult found) throws InterruptedException {
        dispatcher.answer(
                subscription, () -> subscription.schemaTracker().startRefresh().offer(found));
    }
}
