package io.bloomgate.e2e.faults;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/**
 * A reader in a JVM of its own, to pause or kill. It reads one title without end, so when it wakes, a read races the
 * messages that it has missed.
 */
final class WatchingProcess implements AutoCloseable {
    private static final long PAUSE_NANOS = 100_000;

    private final Scratch files = Scratch.create("watcher");
    final ChildProcess process;

    /** The table's filter has its name. */
    WatchingProcess(Rig rig, String table, long id) {
        process = ChildProcess.startJava(
                WatchingProcess.class,
                List.of(rig.redis().url(), rig.database.jdbcUrl(), table, String.valueOf(id)),
                Map.of("DATABASE_PASSWORD", Database.PASSWORD, "JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1"),
                files.resolve("log"));
    }

    void awaitNearHitOf(String title) {
        process.await("it holds " + title, () -> process.log().contains("holds " + title + "\n"));
    }

    /**
     * Waits for this title. Returns when the last read of the one before began, by the machine's one nanoTime clock.
     */
    long lastReadBefore(String title) {
        awaitNearHitOf(title);
        return Pattern.compile("changed to " + Pattern.quote(title) + " after (-?\\d+)")
                .matcher(process.log())
                .results()
                .mapToLong(line -> Long.parseLong(line.group(1)))
                .max()
                .orElseThrow();
    }

    @Override
    public void close() {
        process.close();
        files.close();
    }

    public static void main(String[] arguments) throws SQLException {
        String table = arguments[2];
        long id = Long.parseLong(arguments[3]);
        GatedCache<Long, String> cache = Patient.cache(Bloomgate.connect(arguments[0]), "watched")
                .filter(table)
                .build(Rig.titles(
                        DriverManager.getConnection(arguments[1], Database.USER, System.getenv("DATABASE_PASSWORD")),
                        table));
        String last = "";
        long lastStart = 0;
        boolean held = false;
        while (true) {
            long nearHits = cache.stats().count(Event.NEAR_HIT);
            long start = System.nanoTime();
            String title = cache.get(id).orElseThrow();
            if (!title.equals(last)) {
                System.out.println("changed to " + title + " after " + lastStart);
                held = false;
            }
            if (!held && cache.stats().count(Event.NEAR_HIT) > nearHits) {
                System.out.println("holds " + title);
                held = true;
            }
            last = title;
            lastStart = start;
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }
}
