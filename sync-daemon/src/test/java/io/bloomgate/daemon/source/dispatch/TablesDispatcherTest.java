package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.binlog.RowEvent.Change.DELETE;
import static io.bloomgate.daemon.source.binlog.RowEvent.Change.INSERT;
import static io.bloomgate.daemon.source.binlog.RowEvent.Change.UPDATE;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.ALL_TABLES;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.format.Tables;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the filter of tables is told of each event. The schema {@code ops} is listed as unrelated. */
class TablesDispatcherTest {
    private static final String XID = "X'61',X'',1";
    private static final long[] ROW = {1, 2};

    private final DispatcherRig rig = new DispatcherRig(DispatcherRig.posts("id", "age"));

    @Test
    void eachKindOfChangeIsReportedOnceForEachTransaction() {
        rig.wire.send(Wire.GTID, 0);
        for (int times = 0; times < 3; times++) {
            rig.wire.rows(INSERT, "Tags", ROW);
            rig.wire.rows(DELETE, "likes", ROW);
        }
        rig.wire.send(Wire.XID, 0);
        assertTold("blog.tags", "blog.likes", "DELETE blog.likes");

        rig.wire.change(INSERT, "Tags", ROW);
        assertTold("blog.tags");

        rig.wire.change(UPDATE, "posts", ROW, ROW);
        assertTold("blog.posts", "UPDATE blog.posts");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE tags (id INT)",
                "ALTER TABLE tags ADD a INT",
                "TRUNCATE tags",
                "DROP TABLE blog.TAGS",
                "CREATE OR REPLACE TABLE tags (id INT)"
            })
    void ddlTouchesEveryKindOfChangeAndTheDefinitions(String sql) {
        rig.run(sql);

        assertTold("blog.tags", "DELETE blog.tags", "UPDATE blog.tags", Tables.DEFINITIONS);
    }

    @Test
    void aRenameTouchesBothNames() {
        rig.run("RENAME TABLE a TO other.b");

        assertTold(
                "blog.a",
                "DELETE blog.a",
                "UPDATE blog.a",
                "other.b",
                "DELETE other.b",
                "UPDATE other.b",
                Tables.DEFINITIONS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER ALGORITHM=UNDEFINED DEFINER=`a`@`%` SQL SECURITY DEFINER VIEW v AS SELECT 1",
                "DROP VIEW v",
                "CREATE DEFINER=`a`@`%` FUNCTION f() RETURNS INT RETURN 1",
                "DROP PROCEDURE p",
                "CREATE OR REPLACE PACKAGE BODY p AS END",
                "DROP SCHEMA other",
                "UPDATE tags SET a = 1",
                "SELECT `blog`.`f`()"
            })
    void aStatementThatMayReachAnyTableChangesAll(String sql) {
        rig.run(sql);

        assertThat(rig.tableChanges).contains(ALL_TABLES);
    }

    @Test
    void soDoesWhatCannotBeRead() {
        int incident = 26;
        List<Runnable> unreadable = List.of(
                () -> rig.wire.statement("TRUNCATE `目录`", Wire.GBK),
                () -> rig.run("ALTER TABLE tags COMMENT '" + "a".repeat(Query.MAX_BYTES) + "'"),
                () -> rig.wire.send(incident, 0),
                () -> rig.wire.send(200, 0),
                () -> {
                    rig.wire.map("tags", 2);
                    rig.wire.send(Wire.ROW_FRAGMENT, 0);
                },
                () -> {
                    rig.wire.send(Wire.STOP, 0);
                    rig.wire.rotate("binlog.2", 4, 0);
                });
        for (Runnable event : unreadable) {
            rig.tableChanges.clear();
            event.run();

            assertThat(rig.tableChanges).contains(ALL_TABLES);
        }
    }

    @Test
    void aWriteThatReachesNoOtherTableTouchesOnlyItsTarget() {
        rig.run("UPDATE ops.beat SET at = f()");
        assertTold("ops.beat", "DELETE ops.beat", "UPDATE ops.beat");

        rig.run("INSERT INTO mysql.beat VALUES (1, NOW())");
        assertTold("mysql.beat", "DELETE mysql.beat", "UPDATE mysql.beat");
    }

    @Test
    void grantsChangeOnlyTheDefinitionsAndUpkeepNothing() {
        rig.run("REVOKE SHOW VIEW ON blog.* FROM a");
        assertTold(Tables.DEFINITIONS);

        rig.run("ANALYZE TABLE tags");
        rig.run("CREATE TRIGGER t AFTER INSERT ON tags FOR EACH ROW DELETE FROM likes");
        assertThat(rig.tableChanges).isEmpty();
    }

    @Test
    void anXaCommitRepeatsItsChangesAndDelaysNoFilterThatItDoesNotReach() {
        rig.wire.send(Wire.GTID, 0);
        rig.wire.rows(INSERT, "tags", ROW);
        rig.run("XA END " + XID);
        rig.wire.send(Wire.XA_PREPARE, 0);
        assertTold("blog.tags");

        rig.wire.send(Wire.GTID, 0);
        rig.run("XA COMMIT " + XID);
        assertTold("blog.tags");

        PrimaryVisibility ofFilters = rig.dispatcher.visibility();
        long later = ofFilters.clock().now() + 1;
        ofFilters.onPoll(new PrimaryVisibility.End(later, rig.here()), rig.here(), true);
        assertThat(ofFilters.visible()).isEqualTo(later);
        assertThat(rig.visibilityOfTables.visible()).isBetween(1L, later - 1);
    }

    @Test
    void anXaCommitWhosePrepareWasNotSeenChangesAll() {
        rig.run("XA COMMIT " + XID);

        assertThat(rig.tableChanges).containsExactly(ALL_TABLES);
    }

    private void assertTold(String... changes) {
        assertThat(rig.tableChanges)
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(changes).map(Tables::key).toList());
        rig.tableChanges.clear();
    }
}
