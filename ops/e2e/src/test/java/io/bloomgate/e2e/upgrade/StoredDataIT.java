package io.bloomgate.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What any release has stored in Redis opens today: whole, or with values loaded again, but never as a wrong answer.
 *
 * <p>The last release is run. To build each earlier one would cost minutes, so a dump stands in for it, which that
 * release's own daemon and SDK wrote in {@link #fillRedisWith}. To write the dumps anew, or one for a further commit:
 * {@code ops/test --only StoredDataIT -DwriteDumps}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StoredDataIT {
    private static final String POSTS = "posts";
    private static final Layout LAYOUT = new Layout(POSTS);

    // Named for what happens to each row between the release's daemon and today's.
    private static final long KEPT = 2;
    private static final long EDITED = 4;
    private static final long DELETED = 6;
    private static final long INSERTED_AGAIN = 8;
    private static final long INSERTED = 9;

    private final AtomicLong absentIds = new AtomicLong(1000);

    @AutoClose
    private final Rig rig = new Rig(Flavour.MARIADB);

    @BeforeEach
    void reset() {
        rig.redis().commands().flushall();
        rig.database.execute("DROP TABLE IF EXISTS posts");
        rig.createTable(POSTS, 4);
    }

    @Test
    void whatTheLastReleaseStoresOpens() throws IOException {
        fillRedisWith(Release.last());
        assertOpens(0);
    }

    @ParameterizedTest
    @ValueSource(strings = "4cb81d8")
    void whatAnEarlierReleaseStoredOpens(String commit) throws IOException {
        Path dump = Programs.inCheckout("ops/e2e/src/test/resources/stored-by-" + commit + ".txt");
        if (Boolean.getBoolean("writeDumps")) {
            fillRedisWith(Release.build(commit));
            RedisDump.write(rig.redis(), dump);
            reset();
        }
        rig.write("DELETE FROM posts WHERE id = " + INSERTED_AGAIN);
        restoreAsOfThisDatabase(dump);
        // Its entries do not say whether their loads saw every change, so they cannot show announced writes.
        assertOpens(1);
    }

    /** Leaves bits, a mode that was switched, text values, values of the default codec, and a marker. */
    private void fillRedisWith(Release release) throws IOException {
        try (DaemonProcess daemon = daemon().checkout(release.checkout()).start();
                ReleasedSdk sdk = new ReleasedSdk(release)) {
            daemon.awaitReady();
            rig.write("DELETE FROM posts WHERE id = " + INSERTED_AGAIN);
            rig.awaitNothingToReplay(rig.database, POSTS);
            try (Reader reader = sdk.connect(rig.redis().url(), "titles", POSTS, this::query)) {
                assertThat(reader.sdkLocation()).contains(release.checkout().toString());
                for (long id : List.of(KEPT, EDITED, DELETED, INSERTED_AGAIN)) {
                    rig.awaitSettled(POSTS, id);
                    assertThat(reader.get(id)).isEqualTo(titleOf(id));
                    assertThat(reader.post(id).isPresent()).isEqualTo(id != INSERTED_AGAIN);
                }
                Patient.await("Redis has each entry of both caches").until(() -> labels().size() == 8);
            }
            assertThat(labels()).anyMatch(label -> label.startsWith("marker "));
            daemon.command("mode", POSTS, "shadow").awaitSuccess();
            daemon.process().terminate();
        }
    }

    /**
     * A dump names the throwaway database that it was made beside, and a place in its binlog. Those are changed to this
     * one's. Otherwise the daemon would refuse the filter, or void all entries unread.
     */
    private void restoreAsOfThisDatabase(Path dump) throws IOException {
        try (DaemonProcess daemon = daemon().start()) {
            daemon.awaitReady();
            rig.awaitNothingToReplay(rig.database, POSTS);
            daemon.process().terminate();
        }
        RedisCommands<String, String> redis = rig.redis().commands();
        var owner = redis.hmget(LAYOUT.owner(), "address", "server");
        // A checkpoint is a digest of the settings, and then the place.
        String place = redis.hget(LAYOUT.state(0), "checkpoint").split(" ", 2)[1];

        redis.flushall();
        RedisDump.restore(dump, rig.redis());
        owner.forEach(field -> redis.hset(LAYOUT.owner(), field.getKey(), field.getValue()));
        for (String state : redis.keys("*:state")) {
            redis.hset(state, "checkpoint", redis.hget(state, "checkpoint").split(" ", 2)[0] + " " + place);
        }
    }

    private void assertOpens(int loadsOfAStoredText) {
        rig.write("UPDATE posts SET title = 'edited' WHERE id = " + EDITED);
        rig.write("DELETE FROM posts WHERE id = " + DELETED);
        rig.write("INSERT INTO posts VALUES (" + INSERTED_AGAIN + ", 'back'), (" + INSERTED + ", 'new')");

        try (DaemonProcess daemon = daemon().start()) {
            daemon.awaitReady();
            assertThat(daemon.status(POSTS).path("mode").asText()).isEqualTo("shadow");
            daemon.command("mode", POSTS, "enforce").awaitSuccess();
            rig.awaitNothingToReplay(rig.database, POSTS);

            try (Reader reader = new SdkReader(rig.redis().url(), "titles", POSTS, this::query)) {
                Patient.await("the filter denies absent keys")
                        .until(() -> !reader.mightExist(absentIds.incrementAndGet()));
                // Had all entries been cleared, the checks below would show nothing.
                KeyHash kept = KeyHash.of(IntegerKey.encode(KEPT));
                String era = rig.redis().commands().hget(LAYOUT.state(kept.partition()), "era");
                assertThat(rig.redis().commands().hvals(LAYOUT.row(kept)))
                        .anyMatch(label -> label.startsWith("value " + era + " "));
                assertThat(reader.get(KEPT)).contains("seeded");
                assertThat(reader.count("LOAD"))
                        .as("loads of a text that was stored")
                        .isEqualTo(loadsOfAStoredText);

                for (long id : List.of(KEPT, EDITED, DELETED, INSERTED_AGAIN, INSERTED)) {
                    assertThat(id == DELETED || reader.mightExist(id))
                            .as("key %s", id)
                            .isTrue();
                    assertThat(reader.get(id)).isEqualTo(titleOf(id));
                    assertThat(reader.post(id)).isEqualTo(titleOf(id).map(SdkReader::postOf));
                }
            }
        }
    }

    private List<String> labels() {
        RedisCommands<String, String> redis = rig.redis().commands();
        return redis.keys("*:row:*").stream()
                .flatMap(row -> redis.hkeys(row).stream()
                        .filter(field -> field.startsWith("e:"))
                        .map(field -> redis.hget(row, field)))
                .toList();
    }

    /** The capacity keeps a dump small. */
    private DaemonProcess.Builder daemon() {
        return rig.daemonFor(POSTS).set("bloomgate.filters.posts.capacity", "100");
    }

    private Optional<String> titleOf(long id) {
        return rig.database.query("SELECT title FROM posts WHERE id = " + id).stream()
                .map(row -> row.get("title"))
                .findFirst();
    }

    private Callable<Optional<String>> query(long id) {
        return () -> titleOf(id);
    }
}
