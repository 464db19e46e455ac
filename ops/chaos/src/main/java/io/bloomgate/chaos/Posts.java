package io.bloomgate.chaos;

import com.mysql.cj.jdbc.MysqlDataSource;
import io.bloomgate.testkit.Database;
import java.util.random.RandomGenerator;
import javax.sql.DataSource;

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

    static final String JOIN_ON_THE_KEY = "post_texts.post_id=posts.id";

    /** Left out over two servers, where each such change would void all entries and so hide stale ones. */
    static final String JOIN_BY_LOOK_UP = "texts.id=post_texts.text_id";

    private static final int FIRST_MISSING = 1_000_000_000;

    private Posts() {}

    static boolean isSeeded(int key) {
        return key < WRITTEN && key % 7 != 0;
    }

    /** What every primary has: the services' account, and the joined tables. */
    static void createShared(Database server) {
        server.execute(
                "CREATE USER " + ACCOUNT + " IDENTIFIED BY '" + Database.PASSWORD + "'",
                "GRANT SELECT, INSERT, UPDATE, DELETE ON blog.* TO " + ACCOUNT,
                "CREATE TABLE texts (id INT PRIMARY KEY, version INT NOT NULL DEFAULT 0)",
                "CREATE TABLE post_texts (post_id INT PRIMARY KEY, text_id INT, version INT NOT NULL DEFAULT 0, KEY (text_id))");
    }

    static boolean isExtra(int key) {
        return key >= FIRST_EXTRA && key < READ;
    }

    /** Gives the version of the key's last write, to whichever table. */
    static String query(int key) {
        return "SELECT GREATEST(own.version, COALESCE(post_texts.version, 0), COALESCE(texts.version, 0)) FROM "
                + (isExtra(key) ? "extras" : "posts")
                + " own LEFT JOIN post_texts ON post_id = own.id LEFT JOIN texts ON texts.id = text_id WHERE own.id = "
                + key;
    }

    /** A key that never has a row. */
    static int missing(RandomGenerator random) {
        return random.nextInt(FIRST_MISSING, Integer.MAX_VALUE);
    }

    static DataSource dataSource(String jdbcUrl) {
        MysqlDataSource source = new MysqlDataSource();
        source.setUrl(jdbcUrl + "?sslMode=DISABLED&allowPublicKeyRetrieval=true");
        source.setUser(ACCOUNT);
        source.setPassword(System.getenv(PASSWORD_VARIABLE));
        return source;
    }
}
