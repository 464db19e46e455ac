package io.bloomgate.e2e.filters;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What an operator sees of a running daemon. */
class CommandsIT {
    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 1_234);
        rig.createTable("drafts", 0);
        rig.start(rig.daemonFor("posts", "drafts"));
        daemon = rig.daemon();
    }

    @Test
    void statusDescribesEachFilter() {
        assertThat(daemon.command("status").awaitSuccess())
                .startsWith("daemon: leader")
                .containsSubsequence(
                        "drafts (blog.drafts.id): serving",
                        "0 of 100,000",
                        "posts (blog.posts.id): serving",
                        "1,234 of 100,000 (1 % full)",
                        "258 KiB",
                        "last rebuild",
                        "next rebuild  2099-01-01 03:00:00");
    }

    @Test
    void statusAsJsonHasTheSameFigures() throws IOException {
        JsonNode status =
                new ObjectMapper().readTree(daemon.command("status", "--json").awaitSuccess());

        assertThat(status.path("role").asText()).isEqualTo("leader");
        assertThat(status.path("filters").findValuesAsText("state")).containsExactly("serving", "serving");
        JsonNode posts = status.at("/filters/1");
        assertThat(posts.path("name").asText()).isEqualTo("posts");
        assertThat(posts.path("rows").asLong()).isEqualTo(1_234);
        assertThat(posts.path("fill").asDouble()).isEqualTo(0.01234);
        assertThat(Instant.parse(posts.at("/lastRebuild/finishedAt").asText()))
                .isBefore(Instant.parse(posts.path("nextRebuild").asText()));
    }

    @Test
    void forceRebuildTakesOneFilterOrAll() {
        long posts = rebuilds("posts");
        long drafts = rebuilds("drafts");

        assertThat(daemon.forceRebuild("posts")).contains("posts: rebuilt from 1,234 rows");
        assertThat(daemon.forceRebuild()).contains("posts: rebuilt from 1,234 rows", "drafts: rebuilt from 0 rows");

        assertThat(rebuilds("posts")).isEqualTo(posts + 2);
        assertThat(rebuilds("drafts")).isEqualTo(drafts + 1);
    }

    @Test
    void aRebuildOfAnUnknownFilterListsTheKnownOnes() {
        ChildProcess command = daemon.command("rebuild", "pots");

        assertThat(command.awaitExit()).isEqualTo(1);
        assertThat(command.log()).hasLineCount(1).contains("no filter 'pots'", "drafts, posts");
    }

    @Test
    void aCommandSaysSoWhenNoDaemonRuns() {
        try (DaemonProcess stopped = rig.daemonFor("_tables").start()) {
            assertThat(stopped.process().awaitExit()).isEqualTo(1);
            assertThat(stopped.log()).contains("has the name of the daemon's own filter");
            ChildProcess command = stopped.command("status");

            assertThat(command.awaitExit()).isEqualTo(1);
            assertThat(command.log()).hasLineCount(1).contains("No daemon answers at 127.0.0.1:" + stopped.port());
        }
    }

    @Test
    void theDaemonIsLiveThroughoutAndReadyOnlyWhileItVouchesForAllFilters() {
        assertThat(daemon.http().get("/q/health/ready").body()).contains("UP", "posts", "serving");

        rig.write("RENAME TABLE drafts TO gone");
        try {
            daemon.process()
                    .await(
                            "it is not ready",
                            () -> daemon.http().get("/q/health/ready").statusCode() == 503);
            assertThat(daemon.http().get("/q/health/live").statusCode()).isEqualTo(200);
        } finally {
            rig.write("RENAME TABLE gone TO drafts");
        }
        // The forced rebuild queues behind those that the renames cause, and leaves none for the next test to count.
        daemon.process()
                .await(
                        "it is rebuilt",
                        () -> daemon.http().send("POST", "/rebuild/drafts", "").statusCode() == 200);
        daemon.awaitReady();
    }

    @Test
    void aWebPageCannotForceARebuild() throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(daemon.http().url("/rebuild/posts")))
                .header("Origin", daemon.http().url(""))
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        HttpClient client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();

        assertThat(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
                .isEqualTo(403);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theDaemonListensOnLoopbackOnly() throws IOException {
        // The kernel lists a listener as its address and port in hexadecimal, no peer, and the state 0A.
        Pattern listener = Pattern.compile("(\\w+):%04X 0+:0000 0A ".formatted(daemon.port()));
        List<String> addresses = new ArrayList<>();
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table)) {
                listener.matcher(Files.readString(table)).results().forEach(match -> addresses.add(match.group(1)));
            }
        }
        assertThat(addresses).singleElement().isIn("0100007F", "0000000000000000FFFF00000100007F");
    }

    @Test
    void noPasswordIsShown() {
        assertThat(List.of(
                        daemon.log(),
                        daemon.status().toString(),
                        daemon.http().get("/q/health").body()))
                .allSatisfy(text -> assertThat(text).contains("posts").doesNotContain(Database.PASSWORD));
    }

    private static long rebuilds(String filter) {
        return daemon.status(filter).path("rebuilds").asLong();
    }
}
