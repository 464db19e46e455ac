package io.bloomgate.e2e.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Report;
import io.bloomgate.format.Script;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import io.bloomgate.format.TablesReport;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A daemon with no filter, as a reader sees it through the filter of tables, and as an operator does. */
class TablesFilterIT {
    private static final Layout LAYOUT = Tables.layout(Layout.DEFAULT_PREFIX);
    private static final BlockingQueue<Message> FEED = new LinkedBlockingQueue<>();

    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;
    private static RedisCommands<byte[], byte[]> publisher;
    private static long nonces;

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 10);
        daemon = rig.start(rig.daemonFor());
        RedisClient client = rig.own(RedisClient.create(rig.redis().url()));
        publisher = client.connect(ByteArrayCodec.INSTANCE).sync();
        var subscriber = client.connectPubSub(ByteArrayCodec.INSTANCE);
        subscriber.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                FEED.add(Message.decode(message).orElseThrow());
            }
        });
        subscriber.sync().subscribe(LAYOUT.feed().getBytes(UTF_8));
    }

    @Test
    void redisAndTheFeedGiveEachChangeTheSameTime() throws InterruptedException {
        fence();
        rig.write("DELETE FROM posts WHERE id = 2");
        Step deleted = Iterables.getOnlyElement(fence());

        assertThat(deleted.evicted()).containsExactly(Tables.key("blog.posts"), Tables.key("DELETE blog.posts"));
        assertThat(lastChangeOf(Tables.key("DELETE blog.posts").hex())).isEqualTo(deleted.changedAt());
        assertThat(lastChangeOf("*")).isLessThan(deleted.changedAt());
        Patient.await("it is visible").until(() -> Long.parseLong(changes().get(3)) > deleted.changedAt());
        assertThat(rig.redis().commands().hget(LAYOUT.state(Tables.PARTITION), "trimmed"))
                .isEqualTo("0");

        rig.write("CREATE VIEW titles AS SELECT title FROM posts");
        Step cleared = Iterables.getLast(fence().stream().filter(Step::clears).toList());

        assertThat(lastChangeOf("*")).isEqualTo(cleared.changedAt());
        assertThat(daemon.http().get("/q/metrics").body()).contains("bloomgate_fences_total{outcome=\"declined\"} 0.0");
    }

    @Test
    void aQuestionIsAnsweredOnTheFeed() {
        String server = rig.database.queryString("SELECT " + Tables.SERVER_IDENTITY);
        Question question = new Question(7, epoch(), lastChangeOf("*"), server, "blog", "", "SELECT title FROM posts");

        // A daemon that is slow drops a question, and a reader then asks again.
        Patient.await("it is answered").pollInterval(Duration.ofMillis(200)).untilAsserted(() -> {
            send(question);
            assertThat(Iterables.filter(FEED, Reading.class))
                    .flatExtracting(Reading::uses)
                    .extracting(Reading.Use::table)
                    .contains("blog.posts");
        });
    }

    @Test
    void theCommandsWorkWithNoFilter() {
        assertThat(daemon.command("check").awaitSuccess()).contains("redis");
        assertThat(daemon.command("status").awaitSuccess())
                .startsWith("daemon: leader")
                .doesNotContain(Tables.FILTER);
    }

    @Test
    void purgeSaysThatEveryTableHasChanged() throws InterruptedException {
        fence();
        daemon.command("purge", Tables.FILTER).awaitSuccess();

        assertThat(fence()).anyMatch(Step::clears);
    }

    @Test
    void statusTheMetricsAndThePageShowWhatReadersReport() throws IOException {
        String advice = "bloomgate.filters.posts.table=`<b>posts</b>`";
        Map<String, Long> counts = Map.of("request", 10L, "audit", 6L, "varying_value", 2L, "wrong_value", 1L);
        List<TablesReport.Table> tables = List.of(new TablesReport.Table("blog.posts", true, 7));
        send(new TablesReport(epoch(), "pages", "", tables, List.of("a\033[2J note"), List.of(advice), List.of()));
        // Advice lasts only while a reader repeats it.
        TablesReport again = new TablesReport(
                epoch(),
                "pages",
                "",
                List.of(new TablesReport.Table("blog.posts", true, 0)),
                List.of("a\033[2J note"),
                List.of(advice),
                List.of());
        ScheduledExecutorService reader = Executors.newSingleThreadScheduledExecutor();
        rig.own((AutoCloseable) reader::shutdownNow);
        Future<?> repeating = reader.scheduleWithFixedDelay(() -> send(again), 1, 1, TimeUnit.SECONDS);
        send(new Report(
                epoch(),
                1,
                "reader",
                "1",
                Map.of(
                        "pages",
                        Report.EVENTS.stream()
                                .map(event -> counts.getOrDefault(event, 0L))
                                .toList()),
                false));
        Patient.await("the daemon has heard")
                .until(() -> daemon.status().at("/caches/0/latelyWrong").asBoolean());

        assertThat(daemon.command("status").awaitSuccess())
                .contains(
                        "Wrong values were found in pages",
                        "cache pages (no filter)",
                        "75.0 % of 4 samples",
                        "2 values differ",
                        "blog.posts: any change evicts every entry that read it; 7 evicted",
                        "\n" + advice + "\n")
                .doesNotContain("\033");
        assertThat(daemon.http().get("/q/metrics").body().replace(",}", "}"))
                .contains(
                        "bloomgate_audit_right_ratio{cache=\"pages\",filter=\"\"} 0.75",
                        "bloomgate_audit_samples{cache=\"pages\",filter=\"\"} 4.0");
        try (Browser browser = new Browser()) {
            browser.open(daemon.http().url("/"));
            browser.awaitText(
                    "#cache-list",
                    "pages",
                    "75 % right",
                    "4 samples",
                    "An audit has lately found",
                    "blog.posts any change evicts every entry that read it",
                    advice);
            browser.awaitText(".counts", "6\nAudits", "1\nWrong values");
            assertThat(browser.find("#banner").getDomAttribute("data-tone")).isEqualTo("bad");

            IntStream.range(0, 9)
                    .forEach(nth ->
                            send(new TablesReport(epoch(), "a" + nth, "", tables, List.of(), List.of(), List.of())));
            browser.awaitText("#more-caches", "Show all 10 caches");
            browser.awaitText(".cache", "pages");
            browser.click("#more-caches");
            browser.awaitText("#cache-list", "a8");

            send(new TablesReport(epoch(), "vets", "vets", List.of(), List.of(), List.of(), List.of()));
            browser.awaitText(
                    "body", "Readers use the filter 'vets', which this daemon lacks", "missing from this daemon");
        } finally {
            repeating.cancel(false);
        }
    }

    @Test
    void aSecondDeploymentIsToldToSetItsOwnPrefix() {
        rig.database.execute("CREATE SCHEMA shop");
        DaemonProcess other = rig.launch(rig.daemonFor()
                .set("quarkus.datasource.jdbc.url", rig.database.jdbcUrl().replace("/blog", "/shop")));

        assertThat(other.process().awaitExit()).isEqualTo(1);
        assertThat(other.log()).contains("Set bloomgate.key-prefix");
    }

    @Test
    void daemonsWithNoFilterInCommonAreTwoDeployments() {
        assertThat(lead("leader", "drafts posts")).isEqualTo("mine");

        assertThat(lead("standby", "authors posts")).isEqualTo("held");
        assertThat(lead("standby", "")).isEqualTo("held");
        assertThat(lead("stranger", "post tags")).isEqualTo("foreign");
    }

    @Test
    void aFullSetRaisesTheTimeOfAllKeysToCoverThoseThatItDrops() {
        var redis = rig.redis().commands();
        redis.hset("full:state", Map.of("epoch", "e", "counter", "1", "era", "e"));
        redis.zadd("full:set", Double.POSITIVE_INFINITY, "present");
        redis.zadd("full:set", 5, "*");
        IntStream.range(0, 2046).forEach(key -> redis.zadd("full:set", 70, "key" + key));

        String[] keys = {"full:state", "full:set", "row:" + Tables.key("new").hex()};
        String[] changeAt90VisibleBefore80 = {
            "e", "1", "2", "", "", "90", "0", "0", "0", "enforce", "", "", "80", "evicts", "", ""
        };
        redis.eval(Script.WRITE.source(), ScriptOutputType.MULTI, keys, changeAt90VisibleBefore80);

        assertThat(redis.zrange("full:set", 0, -1))
                .containsExactly("*", Tables.key("new").hex(), "present");
        assertThat(redis.zscore("full:set", "*")).isEqualTo(80);
    }

    private static String lead(String id, String filters) {
        String[] keys = {"other:leader", "other:owner"};
        String[] arguments = {id, "600000", "1", "db", "server", "blog", "", "", "", "streaming", filters};
        List<String> reply = rig.redis().commands().eval(Script.LEAD.source(), ScriptOutputType.MULTI, keys, arguments);
        return reply.get(0);
    }

    /** Passes a fence for values, and returns the steps with changes that came before its answer. */
    private static List<Step> fence() throws InterruptedException {
        long epoch = epoch();
        send(new Message.Ask(++nonces, epoch, true, false, 1));
        List<Step> steps = new ArrayList<>();
        while (true) {
            Message heard = FEED.take();
            if (heard instanceof Message.Changes changes) {
                changes.steps().stream().filter(step -> step.changedAt() != 0).forEach(steps::add);
            } else if (heard instanceof Message.Answer answer) {
                assertThat(answer.stamps().get(Tables.PARTITION).epoch()).isEqualTo(epoch);
                return steps;
            }
        }
    }

    private static long epoch() {
        return Long.parseUnsignedLong(changes().get(1), 16);
    }

    private static void send(Message message) {
        publisher.publish(LAYOUT.asks().getBytes(UTF_8), message.encode());
    }

    private static long lastChangeOf(String member) {
        List<String> changes = changes();
        return Long.parseLong(changes.get(changes.indexOf(member) + 1));
    }

    private static List<String> changes() {
        return rig.redis()
                .commands()
                .eval(
                        Script.CHANGES.source(),
                        ScriptOutputType.MULTI,
                        LAYOUT.state(Tables.PARTITION),
                        LAYOUT.unsettled(Tables.PARTITION));
    }
}
