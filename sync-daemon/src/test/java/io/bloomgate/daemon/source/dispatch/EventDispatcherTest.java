package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.dispatch.DispatcherRig.posts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.server.BinlogGapException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gives a dispatcher made-up events, for what no server that can be installed will write. */
class EventDispatcherTest {
    private static final int AURORA_PADDING = 100;

    private final DispatcherRig rig = new DispatcherRig(posts("id"));
    private final Wire wire = rig.wire;

    @ParameterizedTest
    @ValueSource(ints = {28, AURORA_PADDING, 101, 255})
    void aFencePassesAnIgnorableEventAtTheBinlogsEnd(int type) {
        wire.send(Wire.XID, 0);
        wire.send(type, Wire.IGNORABLE);

        assertThat(rig.fencesPass()).isEqualTo(rig.here());
        assertThat(rig.distrust).isEmpty();
    }

    @Test
    void noStreamResumesBetweenATableMapAndItsRows() {
        BinlogPosition before = rig.here();
        wire.map("other", 1);
        wire.send(AURORA_PADDING, Wire.IGNORABLE);
        assertThat(rig.fencesPass()).isEqualTo(before);

        wire.send(Wire.XID, 0);
        wire.send(AURORA_PADDING, Wire.IGNORABLE);
        assertThat(rig.fencesPass()).isEqualTo(rig.here());
    }

    @Test
    void paddingAfterARotationIsNoPlaceInTheNextFile() {
        BinlogPosition before = rig.here();
        wire.rotate("binlog.2", 4, 1);
        wire.send(AURORA_PADDING, Wire.IGNORABLE);

        assertThat(rig.fencesPass()).isEqualTo(before);
    }

    @Test
    void anUnknownEventThatIsNotIgnorableWithdrawsTrust() {
        BinlogPosition before = rig.here();
        wire.send(AURORA_PADDING, 0);

        assertThat(rig.distrust).singleElement().asString().contains("cannot be decoded");
        assertThat(rig.fencesPass()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, Wire.IGNORABLE})
    void rowsInFragmentsAreRefusedByNameAndOnlyByTheFiltersOfTheirTable(int flags) {
        wire.map("other", 1);
        wire.send(Wire.ROW_FRAGMENT, flags);
        wire.send(Wire.XID, 0);
        assertThat(rig.distrust).isEmpty();

        BinlogPosition before = rig.here();
        wire.send(Wire.GTID, 0);
        wire.map("posts", 1);
        wire.send(Wire.ROW_FRAGMENT, flags);
        assertThat(rig.distrust)
                .singleElement()
                .asString()
                .contains("blog.posts", "binlog_row_event_fragment_threshold");
        assertThat(rig.fencesPass()).isEqualTo(before);
    }

    @Test
    void aFragmentOfNoKnownTableEndsTheStream() {
        assertThatThrownBy(() -> wire.send(Wire.ROW_FRAGMENT, 0)).isInstanceOf(BinlogGapException.class);
    }

    @Test
    void aColumnThatTheServerWillNotShowIsNamedAsTheCause() {
        rig.insert("posts", 7, 1);

        assertThat(rig.distrust)
                .singleElement()
                .asString()
                .contains("hides a column", "primary key")
                .doesNotContain("MINIMAL");
    }

    @Test
    void aNameMayBeGarbledOnlyIfItsSessionDoesNotUseUtf8() {
        // How 目录 reads when it was sent in GBK.
        String rename = "RENAME TABLE staged TO Ŀ¼_2";
        wire.statement(rename, Wire.UTF8);
        rig.run("RENAME TABLE staged TO POSTS");
        assertThat(rig.distrust).isEmpty();

        wire.statement(rename, Wire.GBK);
        assertThat(rig.distrust).singleElement().asString().contains("DDL changed");
    }

    @Test
    void aNewFileAfterAStopIsARestartAndAnyOtherUnannouncedOneACrash() {
        wire.send(Wire.STOP, 0);
        skipToFile("binlog.2");
        assertThat(rig.restarts).isOne();
        assertThat(rig.distrust).isEmpty();

        skipToFile("binlog.3");
        assertThat(rig.restarts).isOne();
        assertThat(rig.distrust).singleElement().asString().contains("crashed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO ops.jobs VALUES (1)                      |            |
            UPDATE ops.a JOIN ops.b ON a.id = b.id SET a.n = 1   |            |
            DELETE FROM ops.jobs WHERE id IN (SELECT id FROM posts) |         |
            INSERT INTO shop.orders VALUES (1)                   | shop       |
            INSERT INTO shop.orders VALUES (1)                   | shop blog  | wrote to shop.orders
            INSERT INTO shop.orders VALUES (1)                   |            | add it to bloomgate.unrelated-tables
            UPDATE ops.a, posts SET posts.id = a.id              |            | wrote to blog.posts
            DELETE p FROM ops.a JOIN (shop.b, posts p)           |            | wrote to blog.posts
            SELECT ops.publish(1)                                |            | wrote rows
            """)
    void aStatementFormWriteCostsOnlyAFilterThatItCanReach(String sql, String schemas, String reason) {
        wire.statement(sql, Wire.UTF8, schemas == null ? new String[0] : schemas.split(" ", -1));

        if (reason == null) {
            assertThat(rig.distrust).isEmpty();
        } else {
            assertThat(rig.distrust).singleElement().asString().contains(reason);
        }
    }

    @Test
    void aLongWriteIsJudgedByItsStartAndLongDdlIsNot() {
        String filler = "a\\'".repeat(Query.MAX_BYTES);
        rig.run("INSERT INTO ops.jobs VALUES ('" + filler + "')");
        rig.run("INSERT INTO ops.jobs VALUES (1)" + ",(1)".repeat(100_000));
        assertThat(rig.distrust).isEmpty();

        rig.run("ALTER TABLE drafts COMMENT '" + filler + "', RENAME TO posts");
        assertThat(rig.distrust).isNotEmpty().allMatch(reason -> reason.contains("too long"));
    }

    /** The server makes such a rotation up, with no time, when a file ends without one. */
    private void skipToFile(String file) {
        wire.rotate(file, 4, 0);
        wire.startFile();
    }
}
