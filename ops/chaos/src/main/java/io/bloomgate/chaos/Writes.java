package io.bloomgate.chaos;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.BitSet;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The only writer of its share of the keys. It reads each row straight after it has written it. */
final class Writes {
    private static final int LONGEST_PAUSE_MILLIS = 150;
    private static final int RETRY_PAUSE_MILLIS = 200;

    private final int number;
    private final String jdbcUrl;
    private final boolean hasLookUps;
    private final Reads reads;
    private final History history;
    private final RandomGenerator random;
    private final BitSet present = new BitSet();
    private int version = Posts.SEEDED_VERSION;
    private @Nullable Connection connection;

    Writes(int number, String jdbcUrl, boolean hasLookUps, Reads reads, History history, RandomGenerator random) {
        this.number = number;
        this.jdbcUrl = jdbcUrl;
        this.hasLookUps = hasLookUps;
        this.reads = reads;
        this.history = history;
        this.random = random;
        IntStream.range(0, Posts.WRITTEN).filter(Posts::isSeeded).forEach(present::set);
    }

    void run(BooleanSupplier goOn) throws InterruptedException, SQLException {
        while (goOn.getAsBoolean()) {
            Thread.sleep(random.nextInt(LONGEST_PAUSE_MILLIS));
            version++;
            int key = ownKey(random.nextInt(4) == 0 ? Posts.HOT : Posts.WRITTEN);
            int other = ownKey(Posts.WRITTEN);
            int dice = random.nextInt(10);
            if (dice == 0) {
                insertUnseenKey();
            } else if (!present.get(key)) {
                insert(key);
            } else if (dice < 3) {
                record(key, Event.NO_ROW, commit("DELETE FROM posts WHERE id = " + key));
            } else if (dice < 7 && !present.get(other)) {
                long start = commit("UPDATE posts SET id = " + other + ", version = " + version + " WHERE id = " + key);
                record(other, version, start);
                record(key, Event.NO_ROW, start);
            } else if (dice < 8) {
                String joined = hasLookUps && random.nextBoolean()
                        ? "texts SET version = " + version + " WHERE id = " + (key + Posts.TEXT_OFFSET)
                        : "post_texts SET version = " + version + " WHERE post_id = " + key;
                record(key, version, commit("UPDATE " + joined));
            } else {
                record(key, version, commit("UPDATE posts SET version = " + version + " WHERE id = " + key));
            }
        }
    }

    private int ownKey(int below) {
        return random.nextInt(below / Posts.WRITERS) * Posts.WRITERS + number;
    }

    /** A key that was deleted keeps its bits until a rebuild, so only a new one is sure to race the filter. */
    private void insertUnseenKey() throws InterruptedException, SQLException {
        insert(Posts.FIRST_BALLAST + Posts.BALLAST + version * Posts.WRITERS + number);
    }

    private void insert(int key) throws InterruptedException, SQLException {
        reads.read(key, false);
        record(key, version, commit("REPLACE INTO posts (id, version) VALUES (" + key + ", " + version + ")"));
    }

    private void record(int key, int value, long start) throws InterruptedException {
        history.add(Event.until(Event.Kind.WRITE, key, value, start));
        present.set(key, value != Event.NO_ROW);
        reads.readOwnWrite(key);
    }

    /**
     * Repeats the statement until a commit is acknowledged, and returns when it began. An attempt whose fate is unknown
     * cannot land later, because it holds the row's lock, for which the next one waits.
     */
    private long commit(String sql) throws InterruptedException, SQLException {
        long start = System.nanoTime();
        while (true) {
            try {
                attempt(sql);
                return start;
            } catch (SQLException e) {
                if (connection != null) {
                    connection.abort(Runnable::run);
                    connection = null;
                }
                Thread.sleep(RETRY_PAUSE_MILLIS);
            }
        }
    }

    private void attempt(String sql) throws SQLException {
        if (connection == null) {
            connection = Posts.dataSource(jdbcUrl).getConnection();
        }
        try (Statement session = connection.createStatement()) {
            session.execute("BEGIN");
            session.execute("SELECT id FROM turnstile LOCK IN SHARE MODE");
            session.execute(sql);
            session.execute("COMMIT");
        }
    }
}
