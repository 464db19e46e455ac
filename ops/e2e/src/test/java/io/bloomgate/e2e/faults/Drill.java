package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Patient;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.LongStream;

/**
 * The promises, checked around one fault.
 *
 * <p>A drill begins with the shield up, three values and a marker in Redis, and traffic that goes on to its end. The
 * test calls {@link #write} where the fault could lose or undo writes, and {@link #assertRecovers} once it is over.
 */
final class Drill implements AutoCloseable {
    final long untouched;
    final long edited;
    final long deleted;
    /** Has bits but no row, and so a marker, until {@link #write}. */
    final long revived;

    final long inserted;

    private final String name;
    private final DrillRig rig;
    private final long scansBefore;
    private final Traffic traffic;
    private final Stopwatch recovery = Stopwatch.createUnstarted();

    Drill(DrillRig rig, String name) {
        this(rig, name, LongStream.generate(Posts::unusedId));
    }

    /** With all of the drill's own rows in one partition. */
    Drill(DrillRig rig, String name, int partition) {
        this(rig, name, Posts.unusedIdsIn(partition));
    }

    private Drill(DrillRig rig, String name, LongStream unusedIds) {
        this.rig = rig;
        this.name = name;
        long[] ids = unusedIds.limit(5).toArray();
        untouched = ids[0];
        edited = ids[1];
        deleted = ids[2];
        revived = ids[3];
        inserted = ids[4];
        rig.reader.awaitShield();
        rig.posts.insert(LongStream.of(untouched, edited, deleted, revived));
        rig.posts.delete(revived);
        for (long id : List.of(revived, untouched, edited, deleted)) {
            Patient.await().ignoreException(CompletionException.class).until(() -> {
                rig.reader.get(id);
                return rig.keyspace.hasLastingEntry(id);
            });
        }
        scansBefore = rig.scans();
        traffic = new Traffic(rig.posts, rig.reader);
    }

    /** For {@link #assertCacheIsWarm} after a takeover, which would else replay the drill's own inserts. */
    void awaitCheckpoint() {
        rig.awaitNothingToReplay(rig.database, rig.posts.name());
    }

    /** Outdates two values, the marker and the filter. */
    void write() {
        rig.posts.edit(edited);
        rig.posts.delete(deleted);
        rig.posts.insert(LongStream.of(revived, inserted));
        assertNoFalseAbsent();
    }

    /** Also waits until Redis has the changes, so that a rollback undoes what the daemon takes for done. */
    void writeThrough() {
        write();
        awaitFreshValues();
    }

    void assertNoFalseAbsent() {
        LongStream.of(revived, inserted, edited).forEach(rig.reader::assertNotAbsent);
        rig.reader.assertFreshRead(edited, Optional.of("edited"));
        rig.reader.assertFreshRead(deleted, Optional.empty());
        traffic.awaitRound();
    }

    /** Like {@link #write}, straight after a fault that took no time. It counts towards the time to recover. */
    void writeAfterFault() {
        recovery.start();
        write();
    }

    /** Call it as the fault ends, since it prints the time until the shield is back. */
    void assertRecovers() {
        if (!recovery.isRunning()) {
            recovery.start();
        }
        rig.reader.awaitShield();
        System.out.println("recovery: " + name + ": " + recovery.elapsed().toMillis() + " ms");
        assertNoFalseAbsent();
        awaitFreshValues();
        Patient.await().untilAsserted(rig.keyspace::assertNoLeftovers);
    }

    void assertRecoversWithNoScan() {
        assertRecovers();
        assertThat(rig.scans()).as("scans, by these logs:%n%s", rig.logs()).isEqualTo(scansBefore);
    }

    /** The row that nobody has changed, or read since the drill began, is still served from Redis. */
    void assertCacheIsWarm() {
        try (Bloomgate patient = rig.readerSettings(ChildProcess.PATIENCE).connect()) {
            Reader newcomer = new Reader(patient, rig.posts);
            assertThat(newcomer.get(untouched)).contains("first");
            assertThat(newcomer.loadsOf(untouched))
                    .as("loads of the unchanged row")
                    .isZero();
        }
    }

    @Override
    public void close() {
        traffic.close();
    }

    private void awaitFreshValues() {
        Patient.await().ignoreException(CompletionException.class).untilAsserted(() -> {
            assertThat(rig.reader.get(edited)).contains("edited");
            assertThat(rig.reader.get(deleted)).isEmpty();
            assertThat(rig.reader.get(revived)).contains("first");
            assertThat(rig.reader.get(inserted)).contains("first");
        });
    }
}
