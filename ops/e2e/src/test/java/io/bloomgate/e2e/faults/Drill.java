package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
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
    private final Service service;
    private final Rig rig;
    private final long scansBefore;
    private final Traffic traffic;
    private final Stopwatch recovery = Stopwatch.createUnstarted();

    Drill(Service service, String name) {
        this(service, name, LongStream.generate(Posts::unusedId));
    }

    /** With all of the drill's own rows in one partition. */
    Drill(Service service, String name, int partition) {
        this(service, name, Posts.unusedIdsIn(partition));
    }

    private Drill(Service service, String name, LongStream unusedIds) {
        this.service = service;
        this.rig = service.rig;
        this.name = name;
        long[] ids = unusedIds.limit(5).toArray();
        untouched = ids[0];
        edited = ids[1];
        deleted = ids[2];
        revived = ids[3];
        inserted = ids[4];
        service.reader.awaitShield();
        service.posts.insert(LongStream.of(untouched, edited, deleted, revived));
        service.posts.delete(revived);
        for (long id : List.of(revived, untouched, edited, deleted)) {
            Patient.await().ignoreException(CompletionException.class).until(() -> {
                service.reader.get(id);
                return service.keyspace.hasLastingEntry(id);
            });
        }
        scansBefore = scans();
        traffic = new Traffic(service.posts, service.reader);
    }

    /** For {@link #assertCacheIsWarm} after a takeover, which would else replay the drill's own inserts. */
    void awaitCheckpoint() {
        rig.awaitNothingToReplay(rig.database, service.posts.name());
    }

    /** Outdates two values, the marker and the filter. */
    void write() {
        service.posts.edit(edited);
        service.posts.delete(deleted);
        service.posts.insert(LongStream.of(revived, inserted));
        assertNoFalseAbsent();
    }

    /** Also waits until Redis has the changes, so that a rollback undoes what the daemon takes for done. */
    void writeThrough() {
        write();
        awaitFreshValues();
    }

    void assertNoFalseAbsent() {
        LongStream.of(revived, inserted, edited).forEach(service.reader::assertNotAbsent);
        service.reader.assertFreshRead(edited, Optional.of("edited"));
        service.reader.assertFreshRead(deleted, Optional.empty());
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
        service.reader.awaitShield();
        System.out.println("recovery: " + name + ": " + recovery.elapsed().toMillis() + " ms");
        assertNoFalseAbsent();
        awaitFreshValues();
        Patient.await().untilAsserted(service.keyspace::assertNoLeftovers);
    }

    void assertRecoversWithNoScan() {
        assertRecovers();
        assertThat(scans()).as("scans, by these logs:%n%s", rig.logs()).isEqualTo(scansBefore);
    }

    /** The row that nobody has changed, or read since the drill began, is still served from Redis. */
    void assertCacheIsWarm() {
        try (Bloomgate patient = service.readerSettings(ChildProcess.PATIENCE).connect()) {
            Reader newcomer = new Reader(patient, service.posts);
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

    /** How many generations the daemons have built from the table. */
    private long scans() {
        return rig.logs()
                .lines()
                .filter(line -> line.contains("'posts' was built from"))
                .count();
    }

    private void awaitFreshValues() {
        Patient.await().ignoreException(CompletionException.class).untilAsserted(() -> {
            assertThat(service.reader.get(edited)).contains("edited");
            assertThat(service.reader.get(deleted)).isEmpty();
            assertThat(service.reader.get(revived)).contains("first");
            assertThat(service.reader.get(inserted)).contains("first");
        });
    }
}
