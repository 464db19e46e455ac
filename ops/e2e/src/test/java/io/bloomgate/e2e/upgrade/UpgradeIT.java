package io.bloomgate.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.LongFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Today's code beside the last release, on one database and one Redis. Each test starts the daemon that it needs,
 * unless that one is running. Their order only saves starts.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UpgradeIT {
    private static final int SEEDED_ROWS = 1_000;
    private static final int FLOOD = 100;

    private enum Version {
        RELEASE,
        TODAY
    }

    private Release release;
    private ReleasedSdk releasedSdk;
    private Rig rig;
    private DaemonProcess daemon;
    private Version running;
    private long lastId = 2 * SEEDED_ROWS;

    @BeforeAll
    void start() throws IOException, SQLException {
        release = Release.last();
        releasedSdk = new ReleasedSdk(release);
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", SEEDED_ROWS);
        rig.createTable("rollout", SEEDED_ROWS);
    }

    @AfterAll
    void stop() throws SQLException {
        if (daemon != null) {
            daemon.close();
        }
        if (rig != null) {
            rig.close();
        }
    }

    @Test
    @Order(1)
    void todaysSdkReadsThroughTheReleasesDaemon() {
        run(Version.RELEASE);
        try (Reader reader = reader(Version.TODAY, "posts")) {
            assertReadsThroughTheDaemon(reader);
        }
    }

    @Test
    @Order(2)
    void todaysDaemonTakesOverWithCachedValuesAndTheModeIntact() {
        run(Version.RELEASE);
        daemon.command("mode", "rollout", "shadow").awaitSuccess();
        long kept = insert();
        long edited = insert();
        try (Reader reader = reader(Version.RELEASE, "posts")) {
            cacheForLong(reader, kept);
            cacheForLong(reader, edited);
        }

        stopDaemon();
        rig.write("UPDATE posts SET title = 'edited' WHERE id = " + edited);
        run(Version.TODAY);

        // A new reader has no near cache, so what it does not load has stayed in Redis.
        try (Reader reader = reader(Version.RELEASE, "posts")) {
            awaitRejections(reader);
            assertThat(reader.get(kept)).contains("new");
            assertThat(reader.count("LOAD")).isZero();
            Patient.await("the edit between the daemons is seen")
                    .until(() -> reader.get(edited).equals(Optional.of("edited")));
        }
        assertThat(daemon.status("rollout").path("mode").asText()).isEqualTo("shadow");
        try (Reader reader = reader(Version.TODAY, "rollout")) {
            Patient.await("the reader rejects in shadow")
                    .until(() -> reader.get(++lastId).isEmpty() && reader.count("SHADOW_REJECTION") > 0);
            assertThat(reader.count("REJECTION")).isZero();
        }
    }

    @Test
    @Order(3)
    void theReleasesSdkReadsThroughTodaysDaemon() {
        run(Version.TODAY);
        try (Reader reader = reader(Version.RELEASE, "posts")) {
            assertThat(reader.sdkLocation()).contains(Release.LAST_COMMIT);
            assertReadsThroughTheDaemon(reader);
        }
    }

    @Test
    @Order(4)
    void goingBackAndForwardAgainGivesNoFalseAbsent() {
        run(Version.TODAY);
        List<Long> ids = new ArrayList<>(List.of(2L, insert()));
        try (Reader old = reader(Version.RELEASE, "posts");
                Reader current = reader(Version.TODAY, "posts")) {
            List<Reader> readers = List.of(old, current);
            assertFoundBehindTheShield(readers, ids);

            stopDaemon();
            ids.add(insert());
            run(Version.RELEASE);
            ids.add(insert());
            assertFoundBehindTheShield(readers, ids);

            // Until the release's daemon has rebuilt, the bits that it leaves in Redis lack this key.
            long inStatement = insertAsStatement();
            ids.add(inStatement);
            ids.add(insert());
            assertThat(current.mightExist(inStatement)).isTrue();
            stopDaemon();
            ids.add(insert());
            run(Version.TODAY);
            ids.add(insert());
            assertFoundBehindTheShield(readers, ids);
        }
    }

    /** As in a rolling deploy. Each reader is new, so it has only Redis to go by. */
    @Test
    @Order(5)
    void eachSdkTakesTheOthersObjectForAMissAndItsOwnForAHit() {
        run(Version.TODAY);
        long id = insert();
        try (Reader reader = reader(Version.TODAY, "posts")) {
            cacheForLong(reader, id);
        }
        for (Version sdk : List.of(Version.RELEASE, Version.TODAY, Version.RELEASE)) {
            // No change evicts the entry, so the title shows whose load it is from.
            String title = "by " + sdk;
            Optional<String> post = Optional.of(SdkReader.postOf(title));
            try (Reader writer = reader(sdk, "posts", key -> () -> Optional.of(title));
                    Reader other = reader(sdk, "posts", key -> () -> Optional.of("loaded again"))) {
                assertThat(writer.post(id)).isEqualTo(post);
                assertThat(other.post(id)).isEqualTo(post);
            }
        }
    }

    @Test
    void aReleaseThatTheHistoryLacksIsExplained() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Release.build("0".repeat(40)))
                .withMessageContaining("git fetch --unshallow");
    }

    /** Rejections, rows that are read straight after their insert, and evictions. */
    private void assertReadsThroughTheDaemon(Reader reader) {
        awaitRejections(reader);
        for (int nth = 0; nth < FLOOD; nth++) {
            assertThat(reader.get(++lastId)).isEmpty();
        }
        // The rest are spot checks.
        assertThat(reader.count("REJECTION")).isGreaterThan(FLOOD / 2);

        for (int nth = 0; nth < 50; nth++) {
            assertFound(reader, insert());
        }

        long edited = insert();
        long deleted = insert();
        cacheForLong(reader, edited);
        cacheForLong(reader, deleted);
        rig.write("UPDATE posts SET title = 'edited' WHERE id = " + edited);
        rig.write("DELETE FROM posts WHERE id = " + deleted);
        Patient.await("the update evicts").until(() -> reader.get(edited).equals(Optional.of("edited")));
        Patient.await("the delete evicts").until(() -> reader.get(deleted).isEmpty());
    }

    /** A filter that rejects nothing would pass too easily, so this waits until it rejects. */
    private void assertFoundBehindTheShield(List<Reader> readers, List<Long> ids) {
        for (Reader reader : readers) {
            awaitRejections(reader);
            ids.forEach(id -> assertThat(reader.mightExist(id)).as("key %s", id).isTrue());
        }
        readers.forEach(reader -> ids.forEach(id -> assertThat(reader.get(id)).isPresent()));
    }

    /** Asks the filter first, since a spot check in {@code get} could hide a wrong denial. */
    private static void assertFound(Reader reader, long id) {
        assertThat(reader.mightExist(id)).as("key %s", id).isTrue();
        assertThat(reader.get(id)).contains("new");
    }

    private void awaitRejections(Reader reader) {
        Patient.await("the filter denies absent keys").until(() -> !reader.mightExist(++lastId));
    }

    /** Caches the row with its full TTL, so that only an eviction can end the entry. */
    private void cacheForLong(Reader reader, long id) {
        // Its fence has the daemon pass the insert, before which the key would look settled.
        assertThat(reader.mightExist(id)).isTrue();
        rig.awaitSettled("posts", id);
        assertThat(reader.get(id)).contains("new");
        long loads = reader.count("LOAD");
        assertThat(reader.get(id)).contains("new");
        assertThat(reader.count("LOAD")).isEqualTo(loads);
    }

    private long insert() {
        rig.write("INSERT INTO posts VALUES (" + ++lastId + ", 'new')");
        return lastId;
    }

    private long insertAsStatement() {
        rig.database.execute("SET binlog_format = 'STATEMENT'", "INSERT INTO posts VALUES (" + ++lastId + ", 'new')");
        return lastId;
    }

    private Reader reader(Version sdk, String table) {
        return reader(sdk, table, id -> () -> rig.<Long>titles(table).load(id));
    }

    private Reader reader(Version sdk, String table, LongFunction<Callable<Optional<String>>> query) {
        return sdk == Version.RELEASE
                ? releasedSdk.connect(rig.redis().url(), "titles", table, query)
                : new SdkReader(rig.redis().url(), "titles", table, query);
    }

    private void run(Version version) {
        if (running == version) {
            return;
        }
        stopDaemon();
        DaemonProcess.Builder settings = rig.daemonFor("posts", "rollout");
        daemon = (version == Version.RELEASE ? settings.checkout(release.checkout()) : settings).start();
        daemon.awaitReady();
        running = version;
    }

    private void stopDaemon() {
        if (daemon != null) {
            daemon.process().terminate();
            daemon.close();
        }
        daemon = null;
        running = null;
    }
}
