package io.bloomgate.demonstration;

import com.google.common.collect.Maps;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.LoopbackHttp;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.LongStream;

/** MariaDB with the blog's tables, Redis, the daemon and the example blog, each a process of its own. */
public final class BlogStack implements AutoCloseable {
    static final int POSTS = 100_000;

    // One id in ten is a post, so a range check could not tell the missing ones from the rest.
    private static final int ID_STEP = 10;

    public final Database database;
    final RedisServer redis;
    final DaemonProcess daemon;
    public final LoopbackHttp blog = new LoopbackHttp(Loopback.freePort());
    private final Rig rig = new Rig(Flavour.MARIADB);

    /** Starts everything and waits for it. If that fails, what was started ends with the JVM. */
    public BlogStack() throws IOException {
        database = rig.database;
        database.execute(Files.readString(Programs.inCheckout("read-sdk/example/schema.sql"))
                .strip()
                .split(";"));
        database.execute("INSERT INTO users_1 VALUES (1, 'Archive')", "INSERT INTO users_2 VALUES (2, 'Alice')");
        database.seed(
                "posts (id, author_id, slug, title)",
                LongStream.range(0, POSTS).map(BlogStack::existingId),
                id -> id + ", " + (id <= 100 * ID_STEP ? 2 : 1) + ", 'post-" + id + "', 'Post " + id + "'");
        redis = rig.redis();
        Properties filters = new Properties();
        filters.load(new StringReader(Files.readString(Programs.inCheckout("read-sdk/example/filters.properties"))));
        DaemonProcess.Builder settings = rig.daemonWithDefaults();
        Maps.fromProperties(filters).forEach(settings::set);
        daemon = rig.launch(settings);
        ChildProcess service = startBlog();
        daemon.awaitReady();
        service.await(
                "the blog answers",
                () -> blog.get("/ungated/posts/" + existingId(0)).statusCode() == 200);
    }

    /** The id of the nth seeded post. */
    static long existingId(long n) {
        return (n % POSTS + 1) * ID_STEP;
    }

    /** The nth id in the gaps between the seeded posts. The first 900,000 all differ. */
    static long missingId(long n) {
        return existingId(n) - 1 - (n / POSTS) % (ID_STEP - 1);
    }

    @Override
    public void close() {
        rig.close();
    }

    private ChildProcess startBlog() {
        String password = UUID.randomUUID().toString();
        database.execute(
                "SET sql_log_bin = 0",
                "CREATE USER blog IDENTIFIED BY '" + password + "'",
                "GRANT SELECT, INSERT, UPDATE ON blog.* TO blog");
        String jar = Programs.inCheckout("read-sdk/example/target/bloomgate-example.jar")
                .toString();
        Map<String, String> settings = Map.of(
                "BLOG_DB_URL", database.jdbcUrl(),
                "BLOG_DB_USER", "blog",
                "BLOG_DB_PASSWORD", password,
                "BLOG_REDIS_URL", redis.url(),
                "BLOG_PORT", String.valueOf(blog.port()));
        Scratch files = rig.own(Scratch.create("blog"));
        return rig.own(ChildProcess.start(List.of(Programs.java(), "-jar", jar), settings, files.resolve("blog.log")));
    }
}
