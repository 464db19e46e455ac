package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.binlog.RowEvent.Change.DELETE;
import static io.bloomgate.daemon.source.binlog.RowEvent.Change.INSERT;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.cascade;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.inspection;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.key;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.schema.FilterSchema;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What an XA commit evicts, by what the filter knew at the prepare. Authors have posts, and likes are joined to them.
 */
class XaTransactionsTest {
    private static final String XID = "X'61',X'',1";
    private static final FilterSchema TABLES =
            inspection(List.of(cascade("posts", "authors")), table("posts", "id", "parent"));

    private DispatcherRig rig = DispatcherRig.joinedTo("likes", TABLES);

    @Test
    void aFilterThatFollowedThePrepareEvictsOnlyItsKeys() {
        prepare(() -> write(INSERT, "posts"));
        commit();

        assertThat(rig.evicted).containsExactly(key(7));
        assertThat(rig.clears).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"INSERT, posts, 1", "DELETE, posts, 1", "DELETE, authors, 1", "INSERT, likes, 1", "DELETE, other, 0"})
    void aFilterWhoseCheckpointIsAfterThePrepareIsClearedIfItWasReached(
            RowEvent.Change change, String table, int clears) {
        rig = DispatcherRig.beforeCheckpoint("likes", TABLES);
        prepare(() -> write(change, table));
        rig.passCheckpoint();
        commit();

        assertThat(rig.clears).hasSize(clears);
        assertThat(rig.distrust).isEmpty();
    }

    @Test
    void soIsOneWhoseCheckpointIsAmidTheRows() {
        rig = DispatcherRig.beforeCheckpoint("likes", TABLES);
        prepare(() -> {
            write(INSERT, "posts");
            rig.passCheckpoint();
            write(INSERT, "other");
        });
        commit();

        assertThat(rig.clears).hasSize(1);
    }

    @Test
    void aStatementOrAnUnknownEventBeforeTheCheckpointMayHaveReachedIt() {
        for (Runnable unreadable :
                List.<Runnable>of(() -> rig.run("UPDATE posts SET parent = 2"), () -> rig.wire.send(200, 0))) {
            rig = DispatcherRig.beforeCheckpoint("likes", TABLES);
            prepare(unreadable);
            rig.passCheckpoint();
            commit();

            assertThat(rig.clears).hasSize(1);
        }
    }

    @ParameterizedTest
    @CsvSource({"authors", "likes"})
    void aStandbyHasLookedNothingUpAtThePrepare(String table) {
        rig.evicts = false;
        prepare(() -> write(DELETE, table));
        rig.evicts = true;
        commit();

        assertThat(rig.clears).hasSize(1);
    }

    @Test
    void aParentMayBeKnownOnlyAfterThePrepare() throws InterruptedException {
        rig.run("ALTER TABLE authors ADD FOREIGN KEY (parent) REFERENCES teams (id) ON DELETE CASCADE");
        prepare(() -> write(DELETE, "teams"));
        rig.inspect(inspection(
                List.of(cascade("posts", "authors"), cascade("authors", "teams")), table("posts", "id", "parent")));
        commit();

        assertThat(rig.clears).hasSize(1);
    }

    @Test
    void ddlThatAddsNoForeignKeyCostsAnXaTransactionNothing() throws InterruptedException {
        rig.run("ALTER TABLE posts ADD INDEX (parent)");
        prepare(() -> write(DELETE, "other"));
        rig.inspect(TABLES);
        commit();

        assertThat(rig.clears).isEmpty();
    }

    @Test
    void aRollbackClearsNothing() {
        rig = DispatcherRig.beforeCheckpoint("likes", TABLES);
        prepare(() -> write(DELETE, "posts"));
        rig.passCheckpoint();
        rig.wire.send(Wire.GTID, 0);
        rig.run("XA ROLLBACK " + XID);

        assertThat(rig.clears).isEmpty();
    }

    private void write(RowEvent.Change change, String table) {
        rig.wire.rows(change, table, new long[] {7, 1});
    }

    private void prepare(Runnable writes) {
        rig.wire.send(Wire.GTID, 0);
        writes.run();
        rig.run("XA END " + XID);
        rig.wire.send(Wire.XA_PREPARE, 0);
    }

    /** Forgets what the filter was told before. */
    private void commit() {
        rig.clears.clear();
        rig.evicted.clear();
        rig.wire.send(Wire.GTID, 0);
        rig.run("XA COMMIT " + XID);
    }
}
