package io.bloomgate.demonstration;

import com.google.common.base.Throwables;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;

/** What {@code ops/demo} runs once everything is built. */
public final class Demo {
    private static volatile boolean exiting;

    private Demo() {}

    public static void main(String[] args) throws IOException, SQLException, InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> exiting = true));
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            // Ctrl-C takes the servers from under the running scene, which is not worth a stack trace.
            if (!exiting) {
                System.err.println("The demo failed: " + Throwables.getStackTraceAsString(failure));
                Runtime.getRuntime().exit(1);
            }
        });

        System.out.printf("Starting MariaDB with %,d posts, Redis, the daemon and the blog.%n", BlogStack.POSTS);
        try (BlogStack stack = new BlogStack()) {
            System.out.printf(
                    "They share this machine's %d cores with the load generator.%n",
                    Runtime.getRuntime().availableProcessors());
            int number = 0;
            for (Scene scene :
                    List.of(new Flood(), new PublishAndRead(), new Stampede(), new Edit(), new ForcedRebuild())) {
                System.out.printf("%n%d. %s%n", ++number, scene.title());
                scene.play(stack);
            }
            if (List.of(args).contains("--stay")) {
                printThingsToTry(stack);
                Thread.currentThread().join();
            }
        }
        System.out.printf(
                "%nThe servers are stopped and their files removed. To try things yourself: ops/demo --stay%n");
    }

    private static void printThingsToTry(BlogStack stack) {
        System.out.printf(
                """

                Still running. The status page: %9$s
                It shows what the gate saves, and switches a filter's mode.

                Things to try from another terminal, in %1$s:

                   curl -i %2$s/%3$d    # a post
                   curl -i %2$s/%4$d     # none; the table gets only a spot check, at most one a second
                   %5$s -e "INSERT INTO posts VALUES (%4$d, 2, 'new', 'Behind its back')"
                   curl -i %2$s/%4$d     # there at once
                   curl -X PUT -d 'A new title' %2$s/%3$d
                   curl -d 'A new post' %8$s/Alice/posts
                   curl %8$s/Alice/posts/a-new-post
                   %5$s -e "UPDATE users_2 SET name = 'ALICE'"    # her posts' pages follow
                   curl %8$s/ALICE/available    # taken: one of four shards has 'Alice'
                   redis-cli -p %6$d FLUSHALL    # posts are still found, and the daemon repairs the filter
                   ops/bloomgate status --config %7$s
                   ops/bloomgate mode posts shadow --config %7$s    # or off, or enforce
                   ops/force-rebuild --config %7$s

                Ctrl-C stops the servers and removes their files.
                """,
                Programs.inCheckout(""),
                stack.blog.url("/posts"),
                BlogStack.existingId(0),
                BlogStack.missingId(0),
                "mariadb --no-defaults -h " + Loopback.HOST + " -P " + stack.database.port() + " -u root blog",
                stack.redis.port(),
                stack.daemon.configFile(),
                stack.blog.url("/users"),
                stack.daemon.http().url("/"));
    }
}
