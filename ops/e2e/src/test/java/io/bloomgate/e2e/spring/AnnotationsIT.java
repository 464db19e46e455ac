package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** Annotations as people write them. Every listed cache is fresh. */
class AnnotationsIT {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicLong MISSING = new AtomicLong(1_000_000);
    private static final ThreadLocal<Integer> TENANT = new ThreadLocal<>();
    private static final int FLOOD = 100;

    @AutoClose
    private static Rig rig;

    @AutoClose
    private static ConfigurableApplicationContext context;

    private static Pages pages;

    static class Refused extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    record Order(String column) {}

    @EnableCaching
    static class Pages {
        @Cacheable("slugs")
        public Optional<String> bySlug(int tenant, String slug) {
            return title("tenant = " + tenant + " AND slug = '" + slug + "'");
        }

        @Cacheable("pages")
        public Optional<String> page(long id, int page) {
            return title("id = " + id).map(title -> title + " " + page);
        }

        @Cacheable(cacheNames = "pages", key = "{#id, #page.get()}")
        public Optional<String> pageOf(AtomicInteger page, long id) {
            return page(id, page.get());
        }

        @CacheEvict("pages")
        public void drop(long id) {}

        @Cacheable("latest")
        public Optional<String> latest() {
            return title("TRUE ORDER BY id DESC");
        }

        @Cacheable("misfit")
        public Optional<String> withNoKey() {
            return title("TRUE");
        }

        @Cacheable("declared")
        public String declared(long id) {
            return title("id = " + id).orElseThrow(Refused::new);
        }

        @Cacheable("declared")
        public String onlyOfTenantOne(long id) {
            return title("tenant = 1 AND id = " + id).orElseThrow(Refused::new);
        }

        @Cacheable("declared")
        public Optional<String> optional(Long id) {
            return title("id = " + id);
        }

        @Cacheable("declared")
        public String subtitle(long id) {
            declared(id);
            return null;
        }

        @Cacheable("declared")
        public boolean exists(long id) {
            return title("id = " + id).isPresent();
        }

        @Cacheable("undeclared")
        public String undeclaredSubtitle(long id) {
            return subtitle(id);
        }

        @Cacheable(cacheNames = "futures", key = "#id")
        public CompletableFuture<String> elsewhere(long id, Supplier<String> inner) {
            return CompletableFuture.supplyAsync(inner);
        }

        @Cacheable("futures")
        public String inner(long id) {
            return declared(id);
        }

        @Cacheable("undeclared")
        public String undeclared(long id) {
            return declared(id);
        }

        @Cacheable("nulls")
        public String orNull(long id) {
            return title("id = " + id).orElse(null);
        }

        @Cacheable("tenants")
        public Optional<String> ofTenant(long id) {
            return title("id = " + id + " AND tenant = " + TENANT.get());
        }

        @Cacheable(cacheNames = "picky", condition = "#id != 1", unless = "#result == 'second'")
        public String picky(long id) {
            return orNull(id);
        }

        @Cacheable(cacheNames = "picky", sync = true, unless = "#result == 'second'")
        public String pickyWithSync(long id) {
            return orNull(id);
        }

        @CachePut(cacheNames = "picky", key = "#id")
        public String put(long id, String title) {
            return title;
        }

        @Cacheable("lists")
        public List<String> list(long id, Order order) {
            return title("id = " + id).stream()
                    .map(title -> title + " " + order.column())
                    .toList();
        }

        @Cacheable("lists")
        public int count(long id) {
            return list(id, new Order("id")).size();
        }

        @Cacheable(cacheNames = "futures", key = "#id")
        public CompletableFuture<String> later(long id, CompletableFuture<?> go) {
            return go.thenApplyAsync(ready -> declared(id));
        }

        @Cacheable("shared")
        public Order asRecord(long id) {
            return new Order(orNull(id));
        }

        @Cacheable("shared")
        public String asText(long id) {
            return orNull(id);
        }

        @Cacheable("shared")
        public byte[] asBytes(long id) {
            return new byte[] {(byte) orNull(id).length()};
        }

        @Cacheable("not:listed")
        public List<Integer> unlisted() {
            return List.of(RUNS.incrementAndGet());
        }

        @Cacheable("not:listed")
        public long unlisted(Order order) {
            return RUNS.incrementAndGet();
        }

        @CacheEvict(
                cacheNames = {"not:listed", "lists"},
                allEntries = true)
        public void clear() {}

        private static Optional<String> title(String condition) {
            RUNS.incrementAndGet();
            return rig.database.query("SELECT title FROM posts WHERE " + condition).stream()
                    .findFirst()
                    .map(row -> row.get("title"));
        }
    }

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.database.execute(
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, tenant INT, slug VARCHAR(20), title VARCHAR(20))",
                "INSERT INTO posts VALUES (1, 1, 'home', 'first'), (2, 2, 'home', 'second'), (3, 3, 'home', 'third')");
        rig.start(rig.daemonFor("posts")
                .filter("slugs", "posts", "tenant, slug")
                .set("bloomgate.filters.latest.table", "posts")
                .set("bloomgate.filters.latest.gate", "false"));
        List<String> properties = new ArrayList<>(List.of(
                "spring.data.redis.url=" + rig.redis().url(),
                "bloomgate.caches.declared.not-found-exception=" + Refused.class.getName(),
                "bloomgate.caches.futures.not-found-exception=" + Refused.class.getName(),
                "spring.cache.redis.time-to-live=7m"));
        for (String cache : List.of(
                "slugs",
                "pages",
                "latest",
                "misfit",
                "declared",
                "undeclared",
                "nulls",
                "tenants",
                "picky",
                "shared",
                "lists",
                "futures")) {
            String filter = cache.matches("slugs|latest") ? cache : "posts";
            Stream.of("filter=" + filter, "deadline=2m", "fresh=true")
                    .forEach(setting -> properties.add("bloomgate.caches." + cache + "." + setting));
        }
        context = Application.start(List.of(Pages.class), properties.toArray(String[]::new));
        pages = context.getBean(Pages.class);
    }

    @Test
    void noTenantGetsAnothersPost() {
        awaitHits(() -> {
            assertThat(pages.bySlug(1, "home")).contains("first");
            assertThat(pages.bySlug(2, "home")).contains("second");
            assertThat(pages.bySlug(9, "home")).isEmpty();
        });
    }

    @Test
    void theArgumentsAfterTheColumnsTellEntriesApartAndAreEvictedTogether() {
        awaitHits(() -> assertThat(List.of(pages.page(3, 1), pages.page(3, 2), pages.pageOf(new AtomicInteger(3), 3)))
                .map(Optional::orElseThrow)
                .containsExactly("third 1", "third 2", "third 3"));
        int runs = RUNS.get();
        pages.drop(3);
        pages.page(3, 2);
        assertThat(RUNS).hasValue(runs + 1);

        rig.write("UPDATE posts SET title = 'edited' WHERE id = 3");
        assertThat(pages.page(3, 1)).contains("edited 1");
        assertThat(pages.page(3, 2)).contains("edited 2");
    }

    @Test
    void aMethodWithNoArgumentFitsOnlyAFilterWithNoColumn() {
        awaitHits(pages::latest);
        rig.write("INSERT INTO posts (id, title) VALUES (100, 'latest')");

        assertThat(pages.latest()).contains("latest");
        assertThatThrownBy(pages::withNoKey)
                .isInstanceOf(KeyTypeException.class)
                .hasMessageContaining("Pages.withNoKey()");
    }

    @Test
    void aRejectionThrowsTheDeclaredExceptionOrIsTheNullThatTheMethodGives() {
        assertThat(pages.declared(1)).isEqualTo("first");
        assertThat(runsOfAFlood(
                        id -> assertThatThrownBy(() -> pages.declared(id)).isInstanceOf(Refused.class)))
                .isLessThan(FLOOD / 2);
        assertThat(runsOfAFlood(id -> assertThat(pages.orNull(id)).isNull())).isLessThan(FLOOD / 2);
    }

    @Test
    void aMethodThatThrowsWithoutSayingSoIsNeverAnsweredWithNull() {
        assertThat(runsOfAFlood(
                        id -> assertThatThrownBy(() -> pages.undeclared(id)).isInstanceOf(Refused.class)))
                .isGreaterThanOrEqualTo(FLOOD);
    }

    @Test
    void anExceptionIsNotTakenForNullNorForAnotherMethodsAnswer() {
        awaitHits(() -> assertThatThrownBy(() -> pages.onlyOfTenantOne(2)).isInstanceOf(Refused.class));
        assertThat(pages.optional(2L)).contains("second");
        assertThat(pages.declared(2)).isEqualTo("second");

        awaitHits(() -> assertThat(pages.undeclaredSubtitle(2)).isNull());
        runsOfAFlood(id -> {
            assertThat(pages.subtitle(1)).isNull();
            assertThatThrownBy(() -> pages.subtitle(id)).isInstanceOf(Refused.class);
            assertThatThrownBy(() -> pages.undeclaredSubtitle(id)).isInstanceOf(Refused.class);
            assertThat(pages.exists(id)).isFalse();
        });
    }

    @Test
    void methodsOfOneCacheAndKeyNeverGetEachOthersBytes() {
        awaitHits(() -> assertThat(pages.asRecord(2)).isEqualTo(new Order("second")));
        assertThat(pages.asBytes(2)).containsExactly(6);
        awaitHits(() -> assertThat(pages.asText(1)).isEqualTo("first"));
        assertThat(pages.asBytes(1)).containsExactly(5);
        assertThat(pages.asText(2)).isEqualTo("second");
    }

    @Test
    void aNullKeyRunsTheMethod() {
        assertThat(runsOf(() -> assertThat(pages.optional(null)).isEmpty())).isOne();
    }

    @Test
    void aFutureMayCallAnotherMethodForItsOwnKey() {
        assertThat(pages.elsewhere(2, () -> pages.inner(2)).join()).isEqualTo("second");
    }

    @Test
    void theMethodSeesTheCallersThreadLocals() {
        TENANT.set(2);
        assertThat(pages.ofTenant(2)).contains("second");
    }

    @Test
    void conditionAndUnlessKeepAResultOutAndAPutOnlyEvicts() {
        awaitHits(() -> pages.picky(3));
        assertThat(runsOf(() -> Stream.of(1, 1, 2, 2).forEach(pages::picky))).isEqualTo(4);
        assertThat(runsOf(() -> Stream.of(2, 2, 3).forEach(pages::pickyWithSync)))
                .isEqualTo(2);

        assertThat(pages.put(3, "never committed")).isEqualTo("never committed");
        assertThat(runsOf(() -> assertThat(pages.picky(3)).isNotEqualTo("never committed")))
                .isOne();
    }

    @Test
    void aRejectionIsTheEmptyListOrZeroThatTheMethodGives() {
        assertThat(runsOfAFlood(
                        id -> assertThat(pages.list(id, new Order("id"))).isEmpty()))
                .isLessThan(FLOOD / 2);
        assertThat(runsOfAFlood(id -> assertThat(pages.count(id)).isZero())).isLessThan(FLOOD / 2);
        assertThat(context.getBean(Bloomgate.class).health().doubtedCaches()).isEmpty();
    }

    @Test
    void aFutureIsCachedOnceItCompletesAndARejectionFailsIt() {
        CompletableFuture<?> go = new CompletableFuture<>();
        CompletableFuture<String> first = pages.later(1, go);
        assertThat(first).isNotDone();
        go.complete(null);
        assertThat(first.join()).isEqualTo("first");

        awaitHits(() -> assertThat(pages.later(1, go).join()).isEqualTo("first"));
        assertThat(runsOfAFlood(
                        id -> assertThatThrownBy(pages.later(id, go)::join).hasCauseInstanceOf(Refused.class)))
                .isLessThan(FLOOD / 2);
    }

    @Test
    void unlistedCachesKeepSpringsTtlAndAllEntriesClearsBothKinds() {
        Runnable reads = () -> {
            pages.unlisted();
            assertThat(pages.unlisted(new Order("a"))).isNotEqualTo(pages.unlisted(new Order("b")));
            assertThat(pages.list(1, new Order("a"))).containsExactly("first a");
            assertThat(pages.list(1, new Order("b"))).containsExactly("first b");
        };
        awaitHits(reads);
        assertThat(rig.redis().commands().keys("bloomgate:cache:not_listed*:" + "?".repeat(32)))
                .hasSize(3)
                .allMatch(row -> rig.redis().commands().ttl(row) <= 7 * 60);

        pages.clear();
        assertThat(runsOf(reads)).isEqualTo(5);
    }

    private static int runsOf(Runnable calls) {
        int before = RUNS.get();
        calls.run();
        return RUNS.get() - before;
    }

    private static int runsOfAFlood(LongConsumer call) {
        return runsOf(
                () -> LongStream.generate(MISSING::incrementAndGet).limit(FLOOD).forEach(call));
    }

    private static void awaitHits(Runnable calls) {
        Patient.await("the calls run no method").until(() -> runsOf(calls) == 0);
    }
}
