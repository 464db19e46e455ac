package io.bloomgate.e2e.binlog;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.bloomgate.testkit.Flavour;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A fault, and what it may cost. It starts with posts 1 to 4 cached, a not-found marker for 10, and 11 to 13 denied by
 * the filter. Post 1 shows whether entries were cleared, so a scenario writes it only if it expects a rebuild.
 */
final class Scenario {
    static final String NEW_ROWS = "(id, title) VALUES (10, 'new'), (11, 'new'), (12, 'new'), (13, 'new')";
    static final String INSERT = "INSERT INTO posts " + NEW_ROWS;
    static final String UPDATE = "UPDATE posts SET title = 'edited' WHERE id = 2";
    static final String DELETE = "DELETE FROM posts WHERE id = 3";

    /** Shorter than any entry's TTL, so that a stale one cannot pass by expiring. */
    private static final Duration EVICTION_LIMIT = Duration.ofSeconds(45);

    private final String name;
    private final Outcome outcome;
    private final List<Consumer<ScenarioContext>> setUp = new ArrayList<>();
    private final List<Consumer<ScenarioContext>> fault = new ArrayList<>();
    private Set<Flavour> flavours = EnumSet.of(Flavour.MARIADB);
    private Consumer<ScenarioContext> lastSetUp = context -> {};
    private long drift;

    private Scenario(String name, Outcome outcome) {
        this.name = name;
        this.outcome = outcome;
    }

    /** Runs on MariaDB, unless told otherwise. */
    static Scenario scenario(String name, Outcome outcome) {
        return new Scenario(name, outcome);
    }

    Scenario alsoOnMySql() {
        flavours.add(Flavour.MYSQL_8_4);
        return this;
    }

    Scenario onlyOnMySql() {
        flavours = EnumSet.of(Flavour.MYSQL_8_4);
        return this;
    }

    Scenario given(String... statements) {
        return given(context -> context.execute(statements));
    }

    /** A rebuild follows the set-up, and then the caches are filled. */
    Scenario given(Consumer<ScenarioContext> step) {
        setUp.add(step);
        return this;
    }

    /** After all of the set-up. */
    Scenario onceReady(Consumer<ScenarioContext> step) {
        lastSetUp = step;
        return this;
    }

    Scenario when(String... statements) {
        return when(context -> context.execute(statements));
    }

    Scenario when(Consumer<ScenarioContext> step) {
        fault.add(step);
        return this;
    }

    Scenario whenRowsChange() {
        return when(Scenario::changeRows);
    }

    static void changeRows(ScenarioContext context) {
        context.execute(UPDATE, DELETE, INSERT);
    }

    Scenario countsAsDrift(long keys) {
        drift = keys;
        return this;
    }

    String name() {
        return name;
    }

    boolean runsOn(Flavour flavour) {
        return flavours.contains(flavour);
    }

    void run(ScenarioContext context) {
        int logged = context.daemon.log().length();
        try {
            prepare(context);
            strike(context);
        } catch (AssertionError | RuntimeException e) {
            // A build's summary of failures shows no cause.
            throw new AssertionError(
                    name + ": " + e + "\nThe daemon logged:\n"
                            + context.daemon.log().substring(logged),
                    e);
        }
    }

    private void prepare(ScenarioContext context) {
        context.reset();
        setUp.forEach(step -> step.accept(context));
        context.rebuild();
        context.awaitSetUpIsBehind();
        lastSetUp.accept(context);
        context.execute("INSERT INTO posts (id, title) VALUES (10, 'gone')", "DELETE FROM posts WHERE id = 10");
        // A fence passes, so those evictions are over.
        context.awaitShield();
        for (long key : List.of(1L, 2L, 3L, 4L, 10L)) {
            await("post " + key + " is cached").until(() -> context.posts.cachesForLong(key));
        }
        await("the tag is cached").until(() -> context.tags.cachesForLong(1));
    }

    private void strike(ScenarioContext context) {
        int postLoads = context.posts.loadsOf(1);
        int tagLoads = context.tags.loadsOf(1);

        fault.forEach(step -> step.accept(context));
        Stopwatch recovery = Stopwatch.createStarted();
        if (drift == 0) {
            context.posts.assertFreshReadsAreCurrent();
        }
        context.posts.assertNoFalseAbsent();
        context.tags.assertNoFalseAbsent();
        context.awaitShield();
        System.out.printf(
                "recovery: %s%s: %d ms%n",
                name, context.isMariaDb() ? "" : " (MySQL)", recovery.elapsed().toMillis());
        assertKeepsUp(context);

        // The stream must still decode the table.
        context.execute(
                "UPDATE posts SET title = 'later' WHERE id = 4",
                "INSERT INTO posts (id, title) VALUES (21, 'later'), (22, 'later'), (23, 'later')");
        assertKeepsUp(context);
        assertCost(context, context.posts.loadsOf(1) > postLoads, context.tags.loadsOf(1) > tagLoads);
    }

    private static void assertKeepsUp(ScenarioContext context) {
        for (Reader reader : List.of(context.posts, context.tags)) {
            reader.assertNoFalseAbsent();
            await("no value is stale").atMost(EVICTION_LIMIT).untilAsserted(reader::assertCurrent);
        }
    }

    private void assertCost(ScenarioContext context, boolean postsCleared, boolean tagsCleared) {
        assertRebuilt(context, "posts", outcome == Outcome.REBUILT || outcome == Outcome.ALL_REBUILT);
        assertRebuilt(context, "tags", outcome == Outcome.ALL_REBUILT);
        assertThat(context.drift()).as("drift").isEqualTo(drift);
        // Drift that a spot check has mended clears nothing, and a post that is gone need not be loaded.
        if (drift == 0
                && outcome != Outcome.PARTLY_CLEARED
                && context.posts.rows().containsKey(1L)) {
            assertThat(postsCleared).as("posts were cleared").isEqualTo(outcome != Outcome.NO_REBUILD);
        }
        if (outcome != Outcome.CLEARED && outcome != Outcome.PARTLY_CLEARED) {
            assertThat(tagsCleared).as("tags were cleared").isEqualTo(outcome == Outcome.ALL_REBUILT);
        }
    }

    private static void assertRebuilt(ScenarioContext context, String filter, boolean expected) {
        if (expected) {
            await(filter + " is rebuilt").atMost(EVICTION_LIMIT).until(() -> context.rebuilds(filter) > 0);
        } else {
            assertThat(context.rebuilds(filter)).as("rebuilds of %s", filter).isZero();
        }
    }
}
