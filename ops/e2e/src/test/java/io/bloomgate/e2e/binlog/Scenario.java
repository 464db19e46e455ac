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
 * the filter. Post 1 shows whether entries were voided, so a scenario writes it only if it expects a rebuild.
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
    private final List<Consumer<ScenarioRig>> setUp = new ArrayList<>();
    private final List<Consumer<ScenarioRig>> fault = new ArrayList<>();
    private Set<Flavour> flavours = EnumSet.of(Flavour.MARIADB);
    private Consumer<ScenarioRig> lastSetUp = rig -> {};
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
        return given(rig -> rig.execute(statements));
    }

    /** A rebuild follows the set-up, and then the caches are filled. */
    Scenario given(Consumer<ScenarioRig> step) {
        setUp.add(step);
        return this;
    }

    /** After all of the set-up. */
    Scenario onceReady(Consumer<ScenarioRig> step) {
        lastSetUp = step;
        return this;
    }

    Scenario when(String... statements) {
        return when(rig -> rig.execute(statements));
    }

    Scenario when(Consumer<ScenarioRig> step) {
        fault.add(step);
        return this;
    }

    Scenario whenRowsChange() {
        return when(Scenario::changeRows);
    }

    static void changeRows(ScenarioRig rig) {
        rig.execute(UPDATE, DELETE, INSERT);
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

    void run(ScenarioRig rig) {
        int logged = rig.daemon.log().length();
        try {
            prepare(rig);
            strike(rig);
        } catch (AssertionError | RuntimeException e) {
            // A build's summary of failures shows no cause.
            throw new AssertionError(
                    name + ": " + e + "\nThe daemon logged:\n"
                            + rig.daemon.log().substring(logged),
                    e);
        }
    }

    private void prepare(ScenarioRig rig) {
        rig.reset();
        setUp.forEach(step -> step.accept(rig));
        rig.rebuild();
        rig.awaitSetUpIsBehind();
        lastSetUp.accept(rig);
        rig.execute("INSERT INTO posts (id, title) VALUES (10, 'gone')", "DELETE FROM posts WHERE id = 10");
        // A fence passes, so those evictions are over.
        rig.awaitShield();
        for (long key : List.of(1L, 2L, 3L, 4L, 10L)) {
            await("post " + key + " is cached").until(() -> rig.posts.cachesForLong(key));
        }
        await("the tag is cached").until(() -> rig.tags.cachesForLong(1));
    }

    private void strike(ScenarioRig rig) {
        int postLoads = rig.posts.loadsOf(1);
        int tagLoads = rig.tags.loadsOf(1);

        fault.forEach(step -> step.accept(rig));
        Stopwatch recovery = Stopwatch.createStarted();
        if (drift == 0) {
            rig.posts.assertFreshReadsAreCurrent();
        }
        rig.posts.assertNoFalseAbsent();
        rig.tags.assertNoFalseAbsent();
        rig.awaitShield();
        System.out.printf(
                "recovery: %s%s: %d ms%n",
                name, rig.isMariaDb() ? "" : " (MySQL)", recovery.elapsed().toMillis());
        assertKeepsUp(rig);

        // The stream must still decode the table.
        rig.execute(
                "UPDATE posts SET title = 'later' WHERE id = 4",
                "INSERT INTO posts (id, title) VALUES (21, 'later'), (22, 'later'), (23, 'later')");
        assertKeepsUp(rig);
        assertCost(rig, rig.posts.loadsOf(1) > postLoads, rig.tags.loadsOf(1) > tagLoads);
    }

    private static void assertKeepsUp(ScenarioRig rig) {
        for (Reader reader : List.of(rig.posts, rig.tags)) {
            reader.assertNoFalseAbsent();
            await("no value is stale").atMost(EVICTION_LIMIT).untilAsserted(reader::assertCurrent);
        }
    }

    private void assertCost(ScenarioRig rig, boolean postsVoided, boolean tagsVoided) {
        assertRebuilt(rig, "posts", outcome == Outcome.REBUILT || outcome == Outcome.ALL_REBUILT);
        assertRebuilt(rig, "tags", outcome == Outcome.ALL_REBUILT);
        assertThat(rig.drift()).as("drift").isEqualTo(drift);
        // Drift that a spot check has mended voids nothing, and a post that is gone need not be loaded.
        if (drift == 0 && rig.posts.rows().containsKey(1L)) {
            assertThat(postsVoided).as("posts were voided").isEqualTo(outcome != Outcome.NO_REBUILD);
        }
        if (outcome != Outcome.VOIDED) {
            assertThat(tagsVoided).as("tags were voided").isEqualTo(outcome == Outcome.ALL_REBUILT);
        }
    }

    private static void assertRebuilt(ScenarioRig rig, String filter, boolean expected) {
        if (expected) {
            await(filter + " is rebuilt").atMost(EVICTION_LIMIT).until(() -> rig.rebuilds(filter) > 0);
        } else {
            assertThat(rig.rebuilds(filter)).as("rebuilds of %s", filter).isZero();
        }
    }
}
