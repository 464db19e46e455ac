package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.dispatch.DispatcherRig.cascade;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.inspection;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.key;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.posts;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.JoinedTables;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What DDL costs, with the stream ahead of the last inspection and behind it. */
class SchemaTrackerTest {
    private static final BinlogPosition FAR_AHEAD = new BinlogPosition("binlog.9", 4);

    private final DispatcherRig rig = new DispatcherRig(posts("id", "parent"));

    @Test
    void rowsAreReadAndFencesPassWhileTheInspectionIsAwaited() throws InterruptedException {
        BinlogPosition beforeDdl = rig.here();
        rig.run("ALTER TABLE posts ADD views INT");
        rig.insert("posts", 7, 8, 9);

        assertThat(rig.added).containsExactly(key(7));
        assertThat(rig.fencesPass()).isEqualTo(rig.here());
        assertThat(rig.isCertain).isTrue();
        assertThat(rig.checkpoint).isEqualTo(beforeDdl);

        rig.inspect(posts("id", "parent", "views"));
        assertThat(rig.checkpoint).isEqualTo(rig.here());
        assertFree();
    }

    @Test
    void afterAMoveEachCellThatCouldBeTheKeyIsTakenForOne() throws InterruptedException {
        rig.run("ALTER TABLE posts ADD views INT FIRST");
        rig.insert("posts", 9, 7, 8);
        rig.inspect(posts("views", "id", "parent"));
        rig.insert("posts", 19, 17, 18);

        assertThat(rig.added).containsExactly(key(9), key(7), key(8), key(17));
        assertFree();
    }

    @Test
    void anInspectionThatDdlHasOvertakenIsMadeAgain() throws InterruptedException {
        rig.run("ALTER TABLE posts ADD views INT");
        BinlogPosition began = rig.here();
        rig.run("ALTER TABLE posts MODIFY parent BIGINT FIRST");
        rig.inspect(posts("id", "parent", "views"), began);
        rig.insert("posts", 8, 7, 9);

        assertThat(rig.added).contains(key(7));
        assertThat(rig.toInspect).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"id bigint, false", "id int, true", "id bigint unsigned, true"})
    void noFencePassesUntilARestatedKeyHasBeenCompared(String after, boolean costsAScan) throws InterruptedException {
        rig.run("ALTER TABLE posts MODIFY id ANYTHING");
        assertThat(rig.isCertain).isFalse();
        rig.inspect(posts(after, "parent"));

        assertThat(rig.isCertain).isTrue();
        assertThat(rig.distrust).hasSize(costsAScan ? 1 : 0);
    }

    @Test
    void aKeyThatIsNarrowedAndWidenedAgainUnseenCostsAScan() {
        rig.run("ALTER TABLE posts MODIFY id TINYINT");
        rig.run("ALTER TABLE posts MODIFY id BIGINT");

        assertThat(rig.distrust).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "int, bigint, false",
        "bigint, int, true",
        "varchar(9), varchar(10), false",
        "varchar(10), varchar(9), true",
        "text, longtext, false",
        "enum(a), 'enum(a,b)', false",
        "'enum(a,b)', 'enum(b,a)', true"
    })
    void entriesAreClearedOnlyIfValuesMayHaveChanged(String before, String after, boolean clears)
            throws InterruptedException {
        DispatcherRig own = new DispatcherRig(posts("id", "body " + before));
        own.run("ALTER TABLE posts MODIFY body ANYTHING");
        assertThat(own.isCertain).isTrue();
        own.inspect(posts("id", "body " + after));

        assertThat(own.clears).hasSize(clears ? 1 : 0);
        assertThat(own.distrust).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"id bigint, false", "id bigint unsigned, true"})
    void aNewShardJoinsWithNoScanIfItsKeyIsLikeTheOthers(String column, boolean costsAScan)
            throws InterruptedException {
        rig.run("CREATE TABLE posts_2 (parent BIGINT, id BIGINT)");
        rig.insert("posts_2", 8, 7);
        assertThat(rig.isCertain).isFalse();
        rig.inspect(inspection(List.of(), table("posts", "id", "parent"), table("posts_2", "parent", column)));

        assertThat(rig.added).contains(key(7));
        assertThat(rig.distrust).hasSize(costsAScan ? 1 : 0);
    }

    @ParameterizedTest
    @CsvSource({"authors, true", "others, false"})
    void aDeleteFromAParentThatWasNotKnownYetClearsTheEntries(String table, boolean clears)
            throws InterruptedException {
        rig.run("ALTER TABLE posts ADD FOREIGN KEY (parent) REFERENCES authors (id) ON DELETE CASCADE");
        rig.delete(table, 1, 0);
        rig.inspect(inspection(List.of(cascade("posts", "authors")), table("posts", "id", "parent")));

        assertThat(rig.clears).hasSize(clears ? 1 : 0);
        assertThat(rig.distrust).isEmpty();
    }

    @Test
    void aReplayGetsPastAnAddedColumnWithNoScan() {
        DispatcherRig replay = new DispatcherRig(posts("views", "id", "parent"), FAR_AHEAD);
        replay.insert("posts", 7, 8);
        replay.run("ALTER TABLE posts ADD views INT FIRST");

        assertThat(replay.added).contains(key(7));
        assertThat(replay.distrust).isEmpty();
    }

    @Test
    void aReplayThatHasReadRowsByALaterOrderOfColumnsCostsAScan() {
        DispatcherRig replay = new DispatcherRig(posts("parent", "id"), FAR_AHEAD);
        replay.insert("posts", 7, 8);
        replay.run("ALTER TABLE posts MODIFY parent BIGINT FIRST");

        assertThat(replay.distrust).hasSize(1);
    }

    @Test
    void aReplayKeepsItsCheckpointBeforeRowsThatLaterDdlMayShowToBeMisread() {
        DispatcherRig replay = new DispatcherRig(posts("parent", "id"), FAR_AHEAD);
        BinlogPosition before = replay.here();
        replay.insert("posts", 7, 8);
        replay.insert("others", 1);

        assertThat(replay.checkpoint).isEqualTo(before);
    }

    @Test
    void aNewForeignKeyIsJudgedByWhatKnownCascadesHaveDoneToItsParent() throws Exception {
        DispatcherRig own =
                new DispatcherRig(inspection(List.of(cascade("posts", "authors")), table("posts", "id", "parent")));
        own.run("ALTER TABLE posts ADD FOREIGN KEY (parent) REFERENCES posts (id) ON DELETE CASCADE");
        own.delete("authors", 1, 0);
        own.search(query -> List.of(), own.here());
        own.inspect(inspection(
                List.of(cascade("posts", "authors"), cascade("posts", "posts")), table("posts", "id", "parent")));

        assertThat(own.clears).singleElement().asString().contains("blog.posts changed before");
    }

    @Test
    void aForeignKeyThatComesAndGoesUnseenCostsAScan() {
        rig.run("CREATE TABLE posts_2 (id BIGINT REFERENCES things (id) ON UPDATE CASCADE)");
        rig.run("ALTER TABLE posts DROP FOREIGN KEY f");
        assertThat(rig.distrust).isEmpty();

        rig.run("ALTER TABLE posts_2 DROP FOREIGN KEY f");
        assertThat(rig.distrust).hasSize(1);
    }

    @Test
    void noFencePassesWhileAParentThatWasMissingIsInspected() {
        DispatcherRig own = new DispatcherRig(withMissingParent());
        own.run("CREATE TABLE authors (id BIGINT PRIMARY KEY)");

        assertThat(own.isCertain).isFalse();
    }

    @Test
    void aNewParentThatIsDroppedUnseenCostsAScan() throws InterruptedException {
        rig.run("ALTER TABLE posts ADD FOREIGN KEY (id) REFERENCES authors (id) ON UPDATE CASCADE");
        rig.run("DROP TABLE authors");
        rig.inspect(withMissingParent());

        assertThat(rig.distrust).hasSize(1);
    }

    private static FilterSchema withMissingParent() {
        FilterSchema plain = posts("id", "parent");
        ForeignKeyGraph keys = new ForeignKeyGraph(
                DispatcherRig.SERVER,
                plain.tables(),
                JoinedTables.NONE,
                List.of(),
                Set.of(DispatcherRig.name("authors")));
        return new FilterSchema(
                DispatcherRig.SERVER,
                plain.byName(),
                Set.of(),
                JoinedTables.NONE,
                keys,
                plain.encoding(),
                Set.of(),
                null);
    }

    /** Rows, DDL and inspections in any order, in a stream that begins before its first inspection or at it. */
    @Test
    void everyKeyIsAddedOrTrustIsWithdrawn() throws InterruptedException {
        int trusted = 0;
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            List<Step> steps = history(random);
            int firstInspection = random.nextBoolean() ? 0 : random.nextInt(steps.size());
            DispatcherRig dry = new DispatcherRig(steps.get(0).definition());
            List<BinlogPosition> ends = new ArrayList<>();
            steps.forEach(step -> ends.add(step.playOn(dry)));

            DispatcherRig own = new DispatcherRig(steps.get(firstInspection).definition(), ends.get(firstInspection));
            for (int nth = 0; nth < steps.size(); nth++) {
                steps.get(nth).playOn(own);
                int seen = Math.min(steps.size() - 1, Math.max(nth, firstInspection) + random.nextInt(3));
                Subscription asking = random.nextBoolean() ? own.toInspect.poll() : null;
                if (asking != null) {
                    InspectionResult found = new InspectionResult(
                            ends.get(seen), ends.get(seen), steps.get(seen).definition(), null);
                    own.dispatcher.answer(
                            asking, () -> asking.schemaTracker().startRefresh().offer(found));
                }
            }
            if (own.distrust.isEmpty()) {
                trusted++;
                assertThat(own.added)
                        .as("seed %d", seed)
                        .containsAll(steps.stream()
                                .filter(step -> step.ddl().isEmpty())
                                .map(step -> key(step.id()))
                                .toList());
            }
            assertThat(firstInspection > 0 || own.distrust.isEmpty())
                    .as("seed %d needs no scan", seed)
                    .isTrue();
        }
        assertThat(trusted).isGreaterThan(350);
    }

    /** DDL, or else an insert. {@code columns}: afterwards. */
    private record Step(String ddl, long id, List<String> columns) {
        FilterSchema definition() {
            return posts(columns.toArray(String[]::new));
        }

        BinlogPosition playOn(DispatcherRig rig) {
            if (ddl.isEmpty()) {
                rig.insert(
                        "posts",
                        columns.stream()
                                .mapToLong(column -> column.equals("id") ? id : -id)
                                .toArray());
            } else {
                rig.run("ALTER TABLE posts " + ddl);
            }
            return rig.here();
        }
    }

    private static List<Step> history(Random random) {
        List<String> columns = new ArrayList<>(List.of("id", "a"));
        List<Step> steps = new ArrayList<>(List.of(new Step("", 100, List.copyOf(columns))));
        for (int nth = 1; nth < 12; nth++) {
            String other = columns.get(random.nextInt(columns.size()));
            int kind = columns.size() == 8 ? 2 : random.nextInt(7);
            String ddl = "";
            if (kind < 2) {
                columns.add(kind == 0 ? 0 : columns.size(), "c" + nth);
                ddl = "ADD c" + nth + (kind == 0 ? " BIGINT FIRST" : " BIGINT");
            } else if (kind < 4 && !other.equals("id")) {
                columns.remove(other);
                ddl = kind == 2 ? "DROP " + other : "MODIFY " + other + " BIGINT FIRST";
                columns.addAll(0, kind == 2 ? List.of() : List.of(other));
            }
            steps.add(new Step(ddl, nth, List.copyOf(columns)));
        }
        return steps;
    }

    private void assertFree() {
        assertThat(rig.distrust).isEmpty();
        assertThat(rig.clears).isEmpty();
    }
}
