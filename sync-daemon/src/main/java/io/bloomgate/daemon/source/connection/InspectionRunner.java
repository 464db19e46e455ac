package io.bloomgate.daemon.source.connection;

import static java.util.Objects.requireNonNull;

import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.threads.Workers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Inspects filters' tables while the stream goes on. Each inspection has a connection of its own. */
final class InspectionRunner {
    private static final Logger LOG = LoggerFactory.getLogger(InspectionRunner.class);
    private static final int MAX_FIRST_TRIES = 3;
    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    private final Database database;
    private final ServerInfo server;
    private final EventDispatcher dispatcher;
    private final Map<Subscription, Subscriber> subscribers;
    private final Executor firstTries;

    /** Retries have their own threads, so that filters whose tables stay locked keep no other filter waiting. */
    private final Executor retries;

    InspectionRunner(
            Database database,
            ServerInfo server,
            EventDispatcher dispatcher,
            Map<Subscription, Subscriber> subscribers,
            Workers workers) {
        this.database = database;
        this.server = server;
        this.dispatcher = dispatcher;
        this.subscribers = subscribers;
        this.firstTries = workers.limitedTo(MAX_FIRST_TRIES);
        this.retries = workers.limitedTo(MAX_FIRST_TRIES);
    }

    /** Returns at once. The inspection is repeated until it succeeds, and its result goes to the dispatcher. */
    void inspect(Subscription subscription) {
        firstTries.execute(() -> attempt(subscription, true));
    }

    private void attempt(Subscription subscription, boolean isFirst) {
        InspectionResult found;
        try (PrimaryConnection primary = database.connectTo(server)) {
            found = InspectionResult.of(requireNonNull(subscribers.get(subscription)), primary);
        } catch (SQLException | RuntimeException e) {
            if (isFirst && !dispatcher.hasEnded()) {
                LOG.warn(
                        "The tables of filter '{}' cannot be inspected yet. {} (trying again)",
                        subscription.spec().filter(),
                        database.explain(e));
            }
            Workers.after(RETRY_PAUSE, () -> retries.execute(() -> attempt(subscription, false)));
            return;
        }
        try {
            dispatcher.answer(
                    subscription,
                    () -> subscription.schemaTracker().startRefresh().offer(found));
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }
}
