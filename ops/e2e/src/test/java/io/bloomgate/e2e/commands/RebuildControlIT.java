package io.bloomgate.e2e.commands;

import static io.bloomgate.e2e.commands.Operator.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Tables;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Forcing, cancelling and refusing rebuilds. A table lock holds a scan still, so no test races it. */
@SuppressWarnings("try") // A lock is only held.
class RebuildControlIT {
    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;
    private static Operator operator;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("first", 100);
        rig.createTable("second", 100);
        rig.createTable("small", 0);
        rig.createTable("unwatched", 0);
        rig.start(rig.daemonFor("small")
                .set("bloomgate.filters.small.capacity", "100")
                .filter("posts", "first,second", "id"));
        daemon = rig.daemon();
        operator = new Operator(rig);
    }

    @Test
    void aSecondForceRebuildFollowsTheRunningOneAndCoversWhatThatHadPassed() throws SQLException {
        long before = posts().path("rebuilds").asLong();
        CompletableFuture<JsonNode> running;
        ChildProcess following;
        try (Connection lock = operator.lock("second")) {
            running = inBackground(() -> operator.post("/rebuild/posts", ""));
            operator.awaitScanHeldUpBy("second");
            operator.writeUnlogged("INSERT INTO first VALUES (1, 'behind the scan')");
            following = waitingForceRebuild();
        }

        assertThat(running.join().path("drift").asLong()).isZero();
        assertThat(following.awaitSuccess()).contains("lacked 1 keys").doesNotContain("\r");
        assertThat(operator.post("/explain/posts", "1").path("verdict").asText())
                .isEqualTo("present");
        assertThat(posts().path("rebuilds").asLong()).isEqualTo(before + 2);
    }

    @Test
    void cancelEndsTheRunningAndTheWaitingRebuildAndTheOldGenerationServesOn() throws SQLException {
        String generation = state("posts", "generation");
        CompletableFuture<String> running;
        ChildProcess cancel;
        try (Connection lock = operator.lock("second")) {
            running = inBackground(() -> operator.refusalOf("/rebuild/posts", ""));
            operator.awaitScanHeldUpBy("second");
            ChildProcess waiting = waitingForceRebuild();

            cancel = daemon.command("cancel");

            assertThat(waiting.awaitExit()).isOne();
            assertThat(waiting.log()).contains("'posts' was cancelled by an operator");
        }

        assertThat(cancel.awaitSuccess())
                .containsSubsequence(
                        "posts: cancelled; the old generation serves on",
                        "posts: the daemon begins no rebuild by itself before",
                        "small: no rebuild to cancel");
        assertThat(running.join()).contains("cancelled");
        awaitTicks();
        assertThat(state("posts", "generation")).isEqualTo(generation);
        assertThat(posts().path("state").asText()).isEqualTo("serving");
        assertThat(posts().at("/history/0/outcome").asText()).isEqualTo("cancelled");
    }

    @Test
    void aFilterThatACancelledScanFoundToLackKeysIsNotTrusted() throws SQLException {
        operator.writeUnlogged("INSERT INTO first VALUES (3, 'unlogged')");
        CompletableFuture<JsonNode> cancel;
        try (Connection lock = operator.lock("second")) {
            inBackground(() -> operator.refusalOf("/rebuild/posts", ""));
            operator.awaitScanHeldUpBy("second");
            cancel = cancelHeldUpScan("posts", 3600);
        }

        assertThat(cancel.join().path("serving").asBoolean()).isFalse();
        assertThat(posts().path("trusted").asBoolean()).isFalse();
        operator.post("/rebuild/posts", "");
    }

    @Test
    void aCancelledRebuildOfAFullFilterIsHeldBackUntilItIsForced() throws SQLException {
        CompletableFuture<JsonNode> cancel;
        try (Connection lock = operator.lock("small", Operator.insert("small", 1, 500))) {
            operator.awaitScanHeldUpBy("small");
            cancel = cancelHeldUpScan("small", 3600);
        }

        assertThat(Instant.parse(cancel.join().path("resumesAt").asText())).isInTheFuture();
        awaitTicks();
        JsonNode small = daemon.status("small");
        assertThat(small.at("/history/0/outcome").asText()).isEqualTo("cancelled");
        assertThat(small.path("state").asText()).isEqualTo("serving");
        assertThat(small.path("reason").asText()).contains("a rebuild (full) is held back until");

        assertThat(operator.post("/rebuild/small", "").path("rows").asLong()).isEqualTo(500);
        assertThat(daemon.status("small").path("reason").isTextual()).isFalse();
    }

    @Test
    void aFilterWithNoTrustedGenerationIsBuiltOnceTheHoldHasEnded() throws SQLException {
        CompletableFuture<JsonNode> cancel;
        try (Connection lock = operator.lock("second")) {
            rig.database.execute("SET binlog_format = STATEMENT", "INSERT INTO unwatched VALUES (1, '')");
            operator.awaitScanHeldUpBy("second");
            cancel = cancelHeldUpScan("posts", 2);
        }

        assertThat(cancel.join().path("serving").asBoolean()).isFalse();
        daemon.awaitReady();
        assertThat(daemon.log()).contains("'posts' was cancelled", "the filter is not trusted");
        // The history gets a rebuild a moment after its switch.
        Patient.await("the history has both")
                .untilAsserted(() -> assertThat(posts().path("history").findValuesAsText("outcome"))
                        .startsWith("built", "cancelled"));
    }

    @Test
    void aFilterTooLargeForRedisIsRefusedBeforeTheScanAndRetriedWithGrowingPauses() {
        long rebuilds = posts().path("rebuilds").asLong();
        rig.redis().commands().configSet("maxmemory", "1");
        try {
            assertThat(operator.refusalOf("/rebuild/posts", ""))
                    .contains("takes 258 KiB", "during a switch")
                    .containsPattern("Set it to \\d+mb");
            Patient.await("four attempts have failed")
                    .until(() -> List.of(0, 1, 2, 3).stream()
                            .allMatch(nth -> posts().at("/history/" + nth + "/outcome")
                                    .asText()
                                    .equals("failed")));
            assertThat(posts().path("state").asText()).isEqualTo("serving");
        } finally {
            rig.redis().commands().configSet("maxmemory", "0");
        }

        Patient.await("it is rebuilt unasked")
                .until(() -> posts().path("rebuilds").asLong() > rebuilds);
        JsonNode history = posts().path("history");
        assertThat(history.at("/1/rows").asLong()).isZero();
        assertThat(between(history, 3, 2)).isGreaterThanOrEqualTo(Duration.ofMillis(990));
        assertThat(between(history, 2, 1)).isGreaterThanOrEqualTo(Duration.ofMillis(1990));
        assertThat(between(history, 1, 0)).isGreaterThanOrEqualTo(Duration.ofMillis(3990));
    }

    @Test
    void aRedisThatIsFullOfEntriesIsNotTooSmall() {
        rig.redis().commands().setex("entry", 3600, "x".repeat(4 << 20));
        rig.redis()
                .commands()
                .configSet(Map.of(
                        "maxmemory-policy",
                        "volatile-lru",
                        "maxmemory",
                        rig.redis().info("used_memory")));
        try {
            assertThat(operator.post("/rebuild/posts", "").path("rows").asLong())
                    .isGreaterThanOrEqualTo(200);
        } finally {
            rig.redis().commands().configSet(Map.of("maxmemory-policy", "noeviction", "maxmemory", "0"));
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX) // For util-linux's script, which lends a terminal.
    void aTerminalGetsABar() throws SQLException {
        try (Scratch files = Scratch.create("terminal")) {
            ChildProcess terminal;
            try (Connection lock = operator.lock("second")) {
                terminal = ChildProcess.start(
                        List.of("script", "-qefc", "\"$COMMAND\" posts --config \"$CONFIG\"", "/dev/null"),
                        Map.of(
                                "COMMAND",
                                Programs.inCheckout("ops/force-rebuild").toString(),
                                "CONFIG",
                                daemon.configFile().toString(),
                                "SHELL",
                                "/bin/sh",
                                "TERM",
                                "xterm"),
                        files.resolve("terminal.log"));
                terminal.await(
                        "the bar is half full",
                        () -> terminal.log().contains("\r\033[K[##########----------]  50 % posts"));
            }
            assertThat(terminal.awaitSuccess()).contains("\r\033[Kposts: rebuilt from");
        }
    }

    @Test
    void aFilterTooLargeForTheHeapIsRefusedWithTheSizeNeeded() {
        String token = "a-token-of-more-than-24-characters";
        try (DaemonProcess cramped = rig.daemonFor("first")
                .set("bloomgate.key-prefix", "cramped")
                .set("bloomgate.filters.first.capacity", "100000000")
                .set("bloomgate.admin-token", token)
                .environment("JAVA_OPTS", "-Xmx128m")
                .start()) {
            cramped.process().await("it has refused", () -> cramped.log().contains("takes 229 MiB"));

            // Until the stream has connected, that is the reason shown.
            Patient.await("the status says why").untilAsserted(() -> {
                ChildProcess status = cramped.command("status", "--json", "--detailed-exit-codes");
                assertThat(status.awaitExit()).isEqualTo(3);
                assertThat(json(status.log()).at("/filters/0/reason").asText()).containsPattern("-Xmx87\\dm");
            });
        }
    }

    private static ChildProcess waitingForceRebuild() {
        ChildProcess command = daemon.command("rebuild", "posts");
        command.await("it shows progress", () -> command.log().contains("rows scanned"));
        return command;
    }

    /** Returns once the daemon has taken the cancel, which it answers when the scan has stopped. */
    private static CompletableFuture<JsonNode> cancelHeldUpScan(String filter, int holdSeconds) {
        ChildProcess witness = daemon.command("rebuild", filter, "--detailed-exit-codes");
        witness.await("it waits", () -> witness.log().contains(filter + ": "));
        CompletableFuture<JsonNode> cancel =
                inBackground(() -> operator.post("/cancel/" + filter + "?hold=" + holdSeconds, ""));
        assertThat(witness.awaitExit()).isOne();
        return cancel;
    }

    /** The daemon writes the filter of tables once a tick, and would restart a rebuild in one. */
    private static void awaitTicks() {
        long counter = Long.parseLong(state(Tables.FILTER, "counter"));
        Patient.await("the daemon has ticked")
                .until(() -> Long.parseLong(state(Tables.FILTER, "counter")) > counter + 2);
    }

    private static Duration between(JsonNode history, int earlier, int later) {
        return Duration.between(
                Instant.parse(history.get(earlier).path("finishedAt").asText()),
                Instant.parse(history.get(later).path("finishedAt").asText()));
    }

    private static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    private static String state(String filter, String field) {
        return rig.redis().commands().hget(new Layout(filter).state(0), field);
    }

    private static JsonNode posts() {
        return daemon.status("posts");
    }
}
