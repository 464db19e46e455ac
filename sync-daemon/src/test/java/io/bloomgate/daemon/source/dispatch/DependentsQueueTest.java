package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.dispatch.DispatcherRig.cascade;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.inspection;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.key;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.RowQuery;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Teams have authors, and authors have posts. Each row is its id and its parent's. */
class DependentsQueueTest {
    private final DispatcherRig rig = new DispatcherRig(inspection(
            List.of(cascade("posts", "authors"), cascade("authors", "teams")), table("posts", "id", "parent")));
    private final List<LinkedRow> snapshot = new ArrayList<>(
            List.of(row("authors", 1, 1), row("authors", 2, 2), row("posts", 11, 1), row("posts", 12, 2)));

    @Test
    void aDeleteReachesItsOwnDescendantsAndHoldsTheCheckpointUntilThen() throws Exception {
        BinlogPosition before = rig.here();
        rig.delete("teams", 1, 0);
        assertThat(rig.fencesPass()).isEqualTo(rig.here());
        assertThat(rig.checkpoint).isEqualTo(before);

        assertThat(search()).containsExactly(key(11));
        assertThat(rig.checkpoint).isEqualTo(rig.here());
        assertThat(rig.clears).isEmpty();
    }

    @Test
    void rowsThatGainedTheirParentsAfterTheSnapshotAreReachedToo() throws Exception {
        rig.insert("authors", 3, 1);
        rig.insert("posts", 13, 3);
        rig.wire.change(RowEvent.Change.UPDATE, "authors", new long[] {2, 2}, new long[] {2, 1});
        rig.insert("posts", 14, 4);
        rig.delete("teams", 1, 0);

        assertThat(search()).containsExactlyInAnyOrder(key(11), key(12), key(13));
    }

    @Test
    void tooManyChildrenClearTheEntries() throws Exception {
        LongStream.range(0, DependentSearch.MAX_ROWS).forEach(id -> snapshot.add(row("posts", 100 + id, 1)));
        rig.delete("teams", 1, 0);
        search();

        assertThat(rig.clears).singleElement().asString().contains("more than 50000 rows");
    }

    @Test
    void aBlockedSearchClearsNothingAndGoesOnWithTheChangesThatCameMeanwhile() throws Exception {
        DispatcherRig joined = DispatcherRig.joinedToAuthors();
        BinlogPosition before = joined.here();
        joined.delete("authors", 1, 0);
        block(joined);
        joined.run("ALTER TABLE posts ADD INDEX (parent)");
        joined.inspect(DispatcherRig.postsWithAuthors());
        joined.delete("authors", 2, 0);
        assertThat(joined.checkpoint).isEqualTo(before);

        search(joined, joined.here());

        assertThat(joined.evicted).containsExactlyInAnyOrder(key(11), key(12));
        assertThat(joined.checkpoint).isEqualTo(joined.here());
        assertThat(joined.clears).isEmpty();
    }

    @Test
    void tooManyWaitingChangesClearTheEntriesButNotWhileTheirTableIsLocked() throws Exception {
        DispatcherRig joined = DispatcherRig.joinedToAuthors();
        LongStream.rangeClosed(0, DependentSearch.MAX_ROWS).forEach(id -> joined.delete("authors", id, 0));
        block(joined);
        assertThat(joined.clears).isEmpty();
        assertThat(joined.checkpoint).isEqualTo(DispatcherRig.START);

        search(joined, joined.here());

        assertThat(joined.clears).singleElement().asString().contains("too many rows");
        assertThat(joined.checkpoint).isEqualTo(joined.here());
    }

    /** The later change may have cut the link that the first search should have found. */
    @Test
    void aSearchIsNotDoneBeforeTheStreamHasComeToWhereItEnded() throws Exception {
        DispatcherRig dry = DispatcherRig.joinedToAuthors();
        dry.delete("authors", 1, 0);
        dry.delete("posts", 13, 1);

        DispatcherRig joined = DispatcherRig.joinedToAuthors();
        joined.delete("authors", 1, 0);
        search(joined, dry.here());
        assertThat(joined.checkpoint).isEqualTo(DispatcherRig.START);

        joined.delete("posts", 13, 1);
        assertThat(joined.checkpoint).isEqualTo(joined.here());
    }

    @Test
    void anUpdateThatCascadesBesideTheKeyClearsTheEntriesWithNoScan() {
        rig.wire.change(RowEvent.Change.UPDATE, "authors", new long[] {1, 1}, new long[] {1, 2});
        assertThat(rig.clears).isEmpty();

        rig.wire.change(RowEvent.Change.UPDATE, "authors", new long[] {1, 2}, new long[] {5, 2});
        assertThat(rig.clears).hasSize(1);
        assertThat(rig.distrust).isEmpty();
    }

    @Test
    void aDeleteWhoseColumnsMayHaveMovedClearsTheEntries() {
        rig.run("ALTER TABLE authors MODIFY parent BIGINT FIRST");
        rig.delete("authors", 2, 1);

        assertThat(rig.clears).hasSize(1);
        assertThat(rig.dispatcher.takeSearches()).isEmpty();
    }

    @Test
    void aSearchIsNotBelievedIfDdlHadRenamedItsColumnsByTheTimeThatItEnded() throws Exception {
        BinlogPosition before = rig.here();
        rig.delete("teams", 1, 0);
        search(rig, new BinlogPosition("binlog.1", 9999));
        rig.run("ALTER TABLE authors DROP nickname");
        assertThat(rig.checkpoint).isEqualTo(before);
        assertThat(rig.clears).isEmpty();

        rig.run("ALTER TABLE authors CHANGE parent former INT, CHANGE next parent INT");
        assertThat(rig.clears).hasSize(1);
        rig.delete("teams", 2, 0);
        assertThat(rig.clears).hasSize(2);
    }

    /** The parent's columns were its id and its parent's, and are now the other way round. */
    @ParameterizedTest
    @CsvSource({"9, 1, false", "5, 7, true"})
    void anUpdateOfAParentWhoseColumnsHaveMovedIsJudgedByTheNextInspection(long parent, long id, boolean clears)
            throws InterruptedException {
        CascadingForeignKey was = cascade("posts", "authors");
        DispatcherRig own = new DispatcherRig(inspection(List.of(was), table("posts", "id", "parent")));
        own.run("ALTER TABLE authors MODIFY parent BIGINT FIRST");
        own.wire.change(RowEvent.Change.UPDATE, "authors", new long[] {5, 1}, new long[] {parent, id});
        assertThat(own.clears).isEmpty();

        List<LinkColumn> moved =
                List.of(new LinkColumn("id", 1, was.referenced().get(0).reader(), false));
        CascadingForeignKey is = new CascadingForeignKey(
                was.child(), was.columns(), was.parent(), moved, was.layout(), was.onDelete(), was.onUpdate(), true);
        own.inspect(inspection(List.of(is), table("posts", "id", "parent")));
        assertThat(own.clears).hasSize(clears ? 1 : 0);
    }

    @Test
    void suchAnUpdateClearsTheEntriesIfTheColumnsMoveAgainFirst() {
        rig.run("ALTER TABLE authors MODIFY parent BIGINT FIRST");
        rig.wire.change(RowEvent.Change.UPDATE, "authors", new long[] {5, 1}, new long[] {9, 1});
        rig.run("ALTER TABLE authors MODIFY parent BIGINT AFTER id");

        assertThat(rig.clears).hasSize(1);
    }

    private List<KeyHash> search() throws Exception {
        rig.evicted.clear();
        search(rig, rig.here());
        return rig.evicted;
    }

    private void search(DispatcherRig on, BinlogPosition end) throws Exception {
        RowQuery.Source tables = query -> snapshot.stream()
                .filter(row -> row.table().equals(query.table())
                        && query.values().contains(row.cells().subList(1, 2)))
                .toList();
        on.search(tables, end);
    }

    private static void block(DispatcherRig on) throws InterruptedException {
        DependentSearch search = on.dispatcher.takeSearches().get(on.subscription);
        on.dispatcher.answer(on.subscription, () -> on.subscription.dependents().putBack(search, true));
    }

    private static LinkedRow row(String table, long id, long parent) {
        return new LinkedRow(
                DispatcherRig.name(table),
                List.of(ByteBuffer.wrap(IntegerKey.encode(id)), ByteBuffer.wrap(IntegerKey.encode(parent))));
    }
}
