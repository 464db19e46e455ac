package io.bloomgate.chaos;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.random.RandomGenerator;

/** The table under test, and who does what with which of its keys. */
final class Posts {
    static final String NAME = "posts";
    static final String ACCOUNT = "service";
    static final String PASSWORD_VARIABLE = "CHAOS_PASSWORD";

    static final int SERVICES = 2;
    static final int WRITERS_PER_SERVICE = 2;
    static final int WRITERS = SERVICES * WRITERS_PER_SERVICE;

    /** Keys below this are shared out among the writers. Most change seldom, so that a stale value would last. */
    static final int WRITTEN = 2000;

    /** The lowest keys, where reads, loads and writes race. */
    static final int HOT = 16;

    /** Keys from {@link #WRITTEN} up to this are written by faults. */
    static final int FIRST_EXTRA = WRITTEN + 200;

    /** Keys from {@link #FIRST_EXTRA} up to this are in the filter's second table: see {@link Extras}. */
    static final int READ = FIRST_EXTRA + 40;

    /** Rows that nobody reads, which make a scan and a large transaction take time. */
    static final int FIRST_BALLAST = 100_000;

    static final int BALLAST = 50_000;
    static final int SEEDED_VERSION = 1;

    /** A written key's value is also made of the text that it is linked to, whose id is this much higher. */
    static final int TEXT_OFFSET = 5000;

    static final String JOINS = "post_texts.post_id=posts.id, texts.id=post_texts.text_id";

    private static final int FIRST_MISSING = 1_000_000_000;

    private Posts() {}

    static boolean isSeeded(int key) {
        return key < WRITTEN && key % 7 != 0;
    }

    /** Gives the version of the key's last write, to whichever table. */
    static String query(int key) {
        return "SELECT GREATEST(own.version, COALESCE(texts.version, 0)) FROM "
                + (key >= FIRST_EXTRA && key < READ ? "extras" : "posts")
                + " own LEFT JOIN post_texts ON post_id = own.id LEFT JOIN texts ON texts.id = text_id WHERE own.id = "
                + key;
    }

    /** A key that never has a row. */
    static int missing(RandomGenerator random) {
        return random.nextInt(FIRST_MISSING, Integer.MAX_VALUE);
    }

    static Connection connect(String jdbcUrl) throws SQLException {
        return DriverManager.getConnection(
                jdbcUrl + "?sslMode=DISABLED&allowPublicKeyRetrieval=true", ACCOUNT, System.getenv(PASSWORD_VARIABLE));
    }
}
