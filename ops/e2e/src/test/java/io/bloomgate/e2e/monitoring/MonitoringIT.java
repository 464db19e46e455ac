package io.bloomgate.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.LoopbackHttp;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoublePredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Metrics, health and the log of a daemon with a token and a monitoring listener, and the files that rely on them. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitoringIT {
    private static final String TOKEN = "a-token-of-24-characters";
    private static final String POSTS = "{filter=\"posts\"}";
    private static final Path RULES = Programs.inCheckout("ops/deploy/monitoring/alerts.yml");
    private static final Path DASHBOARD = RULES.resolveSibling("dashboard.json");
    private static final LoopbackHttp MONITORING = new LoopbackHttp(Loopback.freePort());

    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;

    @TempDir
    Path files;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 500);
        rig.start(rig.daemonFor("posts")
                .set("bloomgate.filters.posts.capacity", "1000")
                .set("bloomgate.replicas", Loopback.HOST + ":" + rig.database.port())
                .set("bloomgate.admin-token", TOKEN)
                .set("bloomgate.monitoring-address", Loopback.HOST + ":" + MONITORING.port()));
        daemon = rig.daemon();
    }

    /** First, since the others cause faults. */
    @Test
    @Order(1)
    void ordinaryWorkIsCountedAndNotLogged() {
        awaitMetric("bloomgate_filter_fill_ratio" + POSTS, fill -> fill == 0.5);
        awaitMetric("bloomgate_filter_false_positive_ratio" + POSTS, rate -> rate > 0 && rate < 0.0001);
        awaitMetric("bloomgate_role{role=\"leader\"}", leads -> leads == 1);
        awaitMetric("bloomgate_stream_lag_seconds", lag -> lag >= 0);

        rig.write("INSERT INTO posts VALUES (1, 'new'), (3, 'new')");
        rig.write("DELETE FROM posts WHERE id = 2");
        rig.write("CREATE TABLE other (id INT)");
        rig.write("FLUSH BINARY LOGS");
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> posts =
                    Patient.cache(gate, "pages").filter("posts").build(rig.titles("posts"));
            Patient.await("a fence is counted")
                    .until(() -> posts.get(5L).isEmpty() && metric("bloomgate_fences_total{outcome=\"vouched\"}") > 0);
            String requests = "bloomgate_reader_events_total{cache=\"pages\",event=\"request\",filter=\"posts\"}";
            awaitMetric(requests, count -> count == posts.stats().count(CacheStats.Event.REQUEST));
            assertThat(daemon.command("status").awaitSuccess())
                    .contains(
                            "The database is shielded",
                            "1 of version " + System.getProperty("bloomgate.version"),
                            "kept from the database");
        }

        awaitMetric("bloomgate_changes_total" + POSTS, changes -> changes == 3);
        awaitMetric("bloomgate_filter_keys" + POSTS, keys -> keys == 502);
        awaitMetric("bloomgate_fence_asks_total", asks -> asks > 0);
        awaitMetric("bloomgate_fence_duration_seconds_sum", seconds -> seconds > 0);
        assertThat(daemon.log().lines())
                .satisfiesExactly(
                        first -> assertThat(first).contains("INFO  Leading for"),
                        second -> assertThat(second).contains("INFO  Filter 'posts' was built from 500 rows"));
    }

    @Test
    void driftRebuildsAndRepairsAreCounted() {
        double rebuilds = metric("bloomgate_rebuilds_total" + POSTS);
        rig.write("SET STATEMENT sql_log_bin = 0 FOR INSERT INTO posts VALUES (7, 'unlogged')");

        daemon.forceRebuild("posts");
        awaitMetric("bloomgate_drift_keys_total" + POSTS, drift -> drift == 1);
        awaitMetric("bloomgate_rebuilds_total" + POSTS, count -> count > rebuilds);

        double repairs = metric("bloomgate_repairs_total" + POSTS);
        rig.redis().commands().flushall();
        awaitMetric("bloomgate_repairs_total" + POSTS, count -> count > repairs);
    }

    @Test
    void anUntrustedFilterMakesItUnreadyButLeavesItLive() {
        rig.write("RENAME TABLE posts TO gone");
        try {
            awaitMetric("bloomgate_filter_fill_ratio" + POSTS, Double::isNaN);
            daemon.process()
                    .await(
                            "it is unready",
                            () -> MONITORING.get("/q/health/ready").statusCode() == 503);
            assertThat(MONITORING.get("/q/health/live").statusCode()).isEqualTo(200);
        } finally {
            rig.write("RENAME TABLE gone TO posts");
        }
        awaitMetric("bloomgate_filter_trusted" + POSTS, trusted -> trusted == 1);
    }

    @Test
    void theSecondListenerHasHealthAndMetricsAlone() {
        for (String path : List.of("/q/health", "/q/health/live", "/q/health/ready")) {
            daemon.process().await(path + " is up", () -> MONITORING.get(path).statusCode() == 200);
        }
        assertThat(MONITORING.get("/q/metrics").body()).contains("bloomgate_filter_trusted");
        for (String path : List.of("/", "/status", "/trends/posts", "/q/health/../../status")) {
            assertThat(MONITORING.get(path).statusCode()).as(path).isEqualTo(404);
        }
        assertThat(MONITORING.send("POST", "/rebuild/posts", "").statusCode()).isEqualTo(404);
    }

    @Test
    void allButHealthAndMetricsNeedsTheToken() {
        for (String path :
                List.of("/status", "/trends/posts", "/q/health/../../status", "/q/metrics/%2e%2e/%2e%2e/status")) {
            assertThat(daemon.http().get(path).statusCode()).as(path).isEqualTo(401);
        }
        for (String path :
                List.of("/rebuild/posts", "/mode/posts/off", "/explain/posts", "/drop/posts", "/purge/posts")) {
            assertThat(daemon.http().send("POST", path, "").statusCode())
                    .as(path)
                    .isEqualTo(401);
        }
        assertThat(List.of(daemon.command("status", "--json").awaitSuccess(), daemon.log(), scrape()))
                .allSatisfy(text -> assertThat(text).contains("posts").doesNotContain(TOKEN));
    }

    @Test
    void aMonitoringPortThatIsTakenIsNamed() {
        String taken = Loopback.HOST + ":" + MONITORING.port();
        try (DaemonProcess second = rig.daemonFor("posts")
                .set("bloomgate.monitoring-address", taken)
                .start()) {
            assertThat(second.process().awaitExit()).isEqualTo(1);
            assertThat(second.log()).hasLineCount(1).contains(taken, "bloomgate.monitoring-address");
        }
    }

    @Test
    void theRulesAndTheDashboardNameOnlyWhatIsExported() throws IOException {
        Set<String> exported = all("(?m)^(\\w+)", scrape());

        for (Path file : List.of(RULES, DASHBOARD)) {
            assertThat(all("\\b((?:bloomgate|jvm)_\\w+)", Files.readString(file)))
                    .isNotEmpty()
                    .isSubsetOf(exported);
        }
        assertThat(all("(le=\"[^\"]+\")", Files.readString(RULES))).isSubsetOf(all("(le=\"[^\"]+\")", scrape()));
    }

    @Test
    void theManualListsEveryMetricAndEveryAlert() throws IOException {
        assertThat(all("(?m)^\\| `(bloomgate_\\w+)`", manual("monitoring.md")))
                .isEqualTo(all("(?m)^(bloomgate_\\w+?)(?:_bucket|_count|_sum|_max)?[{ ]", scrape()));
        Set<String> alerts = all("- alert: (\\w+)", Files.readString(RULES));
        assertThat(all("(?m)^## (Bloomgate\\w+)", manual("runbook.md")))
                .isNotEmpty()
                .isEqualTo(alerts);
        assertThat(all("alertname: (\\w+)", Files.readString(RULES.resolveSibling("alerts.test.yml"))))
                .isEqualTo(alerts);
    }

    @Test
    void promtoolAcceptsTheRulesTheirTestsAndTheDashboardsQueries() throws IOException {
        ObjectMapper json = new ObjectMapper();
        List<Map<String, String>> queries = json.readTree(DASHBOARD.toFile()).findValues("expr").stream()
                .map(JsonNode::asText)
                .map(query -> Map.of("record", "panel", "expr", query.replaceAll("\\$__\\w+", "5m")))
                .toList();
        Path panels = files.resolve("panels.yml");
        json.writeValue(panels.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", queries))));

        promtool("check", "rules", "--lint-fatal", RULES.toString());
        promtool("test", "rules", RULES.resolveSibling("alerts.test.yml").toString());
        assertThat(promtool("check", "rules", "--lint=none", panels.toString()))
                .contains(queries.size() + " rules found");
    }

    private String promtool(String... arguments) {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, Installed.orSkip("promtool"));
        return ChildProcess.start(command, files.resolve("promtool.log")).awaitSuccess();
    }

    private static String manual(String page) throws IOException {
        return Files.readString(Programs.inCheckout("src-docs/operate/" + page));
    }

    private static Set<String> all(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    private static String scrape() {
        return daemon.http().get("/q/metrics").body().replace(",}", "}");
    }

    private static double metric(String series) {
        return Double.parseDouble(all("(?m)^" + Pattern.quote(series) + " (\\S+)", scrape())
                .iterator()
                .next());
    }

    private static void awaitMetric(String series, DoublePredicate expected) {
        daemon.process().await(series + " is as expected", () -> expected.test(metric(series)));
    }
}
