package io.bloomgate.e2e.joins;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** The server's own join is the oracle for values that are made of several tables. {@code -DjoinRounds=N} runs more. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class PageOracle {
    private static final long SEED = 20_261_231;

    record Address(long author, String slug) {}

    private record Watched<K>(GatedCache<K, String> cache, List<K> keys, Loader<K, String> truth) {}

    private final Flavour flavour;
    private final List<Watched<?>> watched = new ArrayList<>();

    @AutoClose
    Rig rig;

    @AutoClose
    private Connection session;

    Bloomgate gate;
    GatedCache<Long, String> pages;
    GatedCache<Address, String> bySlug;
    GatedCache<Long, String> lists;

    PageOracle(Flavour flavour) {
        this.flavour = flavour;
    }

    @BeforeAll
    void start() throws SQLException {
        rig = new Rig(flavour);
        Schema.create(rig.database);
        rig.database.execute("CREATE TABLE codes (id INT PRIMARY KEY, code INT, KEY (code))");
        session = rig.database.connect();
        Schema earlier = new Schema(SEED - 1);
        write(Stream.generate(earlier::nextWrite).limit(400).toList());
        rig.start(rig.daemonFor("posts")
                .set("bloomgate.filters.posts.joins", Schema.JOINS)
                .set("bloomgate.filters.posts.ignore-columns", "users.seen")
                .filter("codes", "codes", "code")
                .filter("slugs", "posts", "author_id, slug")
                .set("bloomgate.filters.slugs.joins", Schema.JOINS)
                .filter("authors", "posts", "author_id")
                .set("bloomgate.filters.authors.gate", "false")
                .set("bloomgate.filters.authors.joins", "comments.post_id=posts.id")
                .set("bloomgate.filters.tags.table", "tags")
                .set("bloomgate.filters.tags.gate", "false"));
        gate = rig.connect(Patient.gate(rig.redis()));
        List<Long> users = LongStream.range(0, Schema.USERS).boxed().toList();
        pages = watch(
                "posts",
                Long.class,
                LongStream.range(0, Schema.POSTS).boxed().toList(),
                id -> ask(Schema.PAGE + "id = ?", id));
        bySlug = watch(
                "slugs",
                Address.class,
                users.stream()
                        .flatMap(user -> Schema.SLUGS.stream().map(slug -> new Address(user, slug)))
                        .toList(),
                at -> ask(Schema.PAGE + "author_id = ? AND slug = ?", at.author, at.slug));
        lists = watch(
                "authors",
                Long.class,
                users,
                author -> ask(
                        "SELECT CONCAT(COUNT(DISTINCT p.id), ' posts, ', COUNT(c.id), ' comments') FROM posts p"
                                + " LEFT JOIN comments c ON c.post_id = p.id WHERE author_id = ?",
                        author));
        watch(
                "tags",
                String.class,
                List.of("all"),
                all -> ask("SELECT GROUP_CONCAT(name, colour ORDER BY name) FROM tags"));
    }

    private <K> GatedCache<K, String> watch(String filter, Class<K> type, List<K> keys, Loader<K, String> truth) {
        GatedCache<K, String> cache = gate.cache(filter, type, String.class)
                .filter(filter)
                .deadline(Patient.WAIT)
                .build(truth);
        watched.add(new Watched<>(cache, keys, truth));
        return cache;
    }

    synchronized Optional<String> ask(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement select = session.prepareStatement(sql)) {
            for (int nth = 0; nth < parameters.length; nth++) {
                select.setObject(nth + 1, parameters[nth]);
            }
            try (ResultSet row = select.executeQuery()) {
                return row.next() ? Optional.ofNullable(row.getString(1)) : Optional.empty();
            }
        }
    }

    private void write(List<String> statements) {
        statements.forEach(rig::write);
    }

    @Test
    void afterAFenceEveryCachedValueIsWhatTheServerJoins() throws Exception {
        Schema schema = new Schema(SEED);
        int rounds = Integer.getInteger("joinRounds", flavour.isEmulated() ? 12 : 80);
        for (int round = 0; round < rounds; round++) {
            List<String> writes = new ArrayList<>(
                    Stream.generate(schema::nextWrite).limit(1 + round % 8).toList());
            if (round % 3 == 0) {
                writes.add(0, "BEGIN");
                writes.add("COMMIT");
            }
            CompletableFuture<?> writing = CompletableFuture.runAsync(() -> write(writes));
            watched.forEach(PageOracle::read);
            writing.join();

            gate.sync();
            for (Watched<?> each : watched) {
                compare(each, "round " + round + ": " + writes);
            }
        }
        // Else the comparison would say nothing of evictions.
        assertThat(pages.stats().count(Event.LOAD)).isLessThan(rounds * Schema.POSTS / 2);
        assertThat(rig.logs()).doesNotContain("not trusted");
    }

    /** It runs last, since the others assert that trust was never lost. */
    @Test
    @Order(Integer.MAX_VALUE)
    void anIndexThatQueriesMayNotUseCountsAsMissing() {
        String hidden = flavour.isMariaDb() ? "IGNORED" : "INVISIBLE";
        String fix =
                "ALTER TABLE `blog`.`post_tags` ALTER INDEX `tag` " + (flavour.isMariaDb() ? "NOT IGNORED" : "VISIBLE");
        rig.database.execute(
                "ALTER TABLE post_tags ALTER INDEX tag " + hidden, "ALTER TABLE codes ALTER INDEX code " + hidden);

        ChildProcess check = rig.daemon().command("check");
        assertThat(check.awaitExit()).isOne();
        assertThat(check.log()).contains(fix, "no index begins with the whole key in blog.codes");
        Patient.await("the running daemon refuses the join")
                .until(() ->
                        rig.daemon().status("posts").path("reason").asText().contains(fix));

        rig.database.execute(fix);
        rig.daemon().awaitReady();
    }

    private static <K> Map<K, String> read(Watched<K> each) {
        return each.cache.getAll(each.keys);
    }

    private static <K> void compare(Watched<K> each, String after) throws Exception {
        Map<K, String> cached = read(each);
        for (K key : each.keys) {
            assertThat(Optional.ofNullable(cached.get(key)))
                    .as("%s after %s", key, after)
                    .isEqualTo(each.truth.load(key));
        }
    }
}
