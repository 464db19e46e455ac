package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.CLEARED;
import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Scenario.DELETE;
import static io.bloomgate.e2e.binlog.Scenario.INSERT;
import static io.bloomgate.e2e.binlog.Scenario.UPDATE;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.testkit.Patient.await;
import static io.bloomgate.testkit.Rig.SETTLE_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Transactions that are in the binlog long before a reader can see them. */
final class LateCommitScenarios {
    private static final String[] PREPARE = {
        "XA START 'late'",
        UPDATE,
        DELETE,
        "INSERT INTO posts (id, title) VALUES (11, 'new'), (12, 'new'), (13, 'new')",
        "XA END 'late'",
        "XA PREPARE 'late'"
    };

    private LateCommitScenarios() {}

    static List<Scenario> all() {
        return List.of(
                scenario("semi-sync holds a commit", NO_REBUILD).when(context -> holdCommit(context, () -> {})),
                scenario("semi-sync holds a commit across a rebuild", NO_REBUILD)
                        .alsoOnMySql()
                        .when(context -> holdCommit(context, context::rebuild)),
                scenario("semi-sync holds a commit across a daemon restart", NO_REBUILD)
                        .when(context -> holdCommit(context, () -> context.withoutDaemon(() -> {}))),
                scenario("semi-sync holds a commit that precedes the daemon's first start", CLEARED)
                        .when(context -> holdCommit(
                                context,
                                () -> context.withoutDaemon(
                                        () -> context.redis.commands().flushall()))),
                scenario("XA commits after a rebuild", NO_REBUILD)
                        .alsoOnMySql()
                        .given(LateCommitScenarios::prepareXa)
                        .when(LateCommitScenarios::commitXa),
                scenario("XA commits after three rebuilds", NO_REBUILD)
                        .given(LateCommitScenarios::prepareXa)
                        .given(ScenarioContext::rebuild)
                        .given(ScenarioContext::rebuild)
                        .when(LateCommitScenarios::commitXa),
                scenario("XA that no stream has seen commits after a rebuild", CLEARED)
                        .given(LateCommitScenarios::prepareXa)
                        .given(context -> context.withoutDaemon(
                                () -> context.redis.commands().flushall()))
                        .when(LateCommitScenarios::commitXa),
                scenario("XA commits after a daemon restart", CLEARED)
                        .given(LateCommitScenarios::prepareXa)
                        .when(context -> context.withoutDaemon(() -> {}))
                        .when(LateCommitScenarios::commitXa),
                scenario("XA is prepared in a replay that only another filter needs", CLEARED)
                        .alsoOnMySql()
                        .given(context -> context.withoutDaemon(() -> {
                            context.execute(PREPARE);
                            // The next daemon then takes this filter for a new one.
                            context.redis.commands().keys("*posts*").forEach(context.redis.commands()::del);
                        }))
                        .when(LateCommitScenarios::commitXa),
                scenario("XA rolls a delete back after a rebuild", NO_REBUILD)
                        .given(LateCommitScenarios::prepareXa)
                        .when("XA ROLLBACK 'late'"));
    }

    /**
     * A reset may have made the table anew, and rows that come before its inspection clear the entries at the commit.
     */
    private static void prepareXa(ScenarioContext context) {
        context.awaitShield();
        context.awaitSetUpIsBehind();
        context.execute(PREPARE);
    }

    private static void commitXa(ScenarioContext context) {
        for (long key : List.of(2L, 3L, 11L, 12L, 13L)) {
            await("what precedes the commit is cached").until(() -> context.posts.cachesForLong(key));
        }
        context.execute("XA COMMIT 'late'");
    }

    /** With no replica to acknowledge it, the commit waits until semi-sync is turned off. */
    private static void holdCommit(ScenarioContext context, Runnable meanwhile) {
        String semiSync = "rpl_semi_sync_" + (context.isMariaDb() ? "master" : "source");
        Map<Long, String> before = context.posts.rows();
        context.execute(
                "SET GLOBAL " + semiSync + "_wait_point = AFTER_SYNC",
                "SET GLOBAL " + semiSync + "_timeout = 3600000",
                "SET GLOBAL " + semiSync + "_enabled = ON");
        CompletableFuture<Void> commit =
                CompletableFuture.runAsync(() -> context.execute("BEGIN", UPDATE, DELETE, INSERT, "COMMIT"));
        try {
            await("the commit waits")
                    .until(() -> context.primary().globalStatus("R" + semiSync.substring(1) + "_wait_sessions") == 1);
            meanwhile.run();
            context.awaitShield();
            // These reads would leave markers and old values behind, were the keys taken to have settled.
            await("the commit stays hidden")
                    .during(SETTLE_WINDOW.multipliedBy(3))
                    .until(() -> context.posts.answers().equals(before));
            assertThat(commit).isNotDone();
        } finally {
            context.execute("SET GLOBAL " + semiSync + "_enabled = OFF");
            commit.join();
        }
    }
}
