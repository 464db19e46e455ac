package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.bloomgate.e2e.spring.Shop.Code;
import io.bloomgate.e2e.spring.Shop.Colour;
import io.bloomgate.e2e.spring.Shop.UserId;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Runs the same scenarios with no cache, on Spring Data Redis and on Bloomgate, each as two instances of the
 * {@link Shop}. It compares their answers, and the database afterwards.
 */
class ConformanceIT {
    private static final Map<Provider, List<ConfigurableApplicationContext>> INSTANCES = new EnumMap<>(Provider.class);
    private static Rig rig;

    @ImportAutoConfiguration({RedisAutoConfiguration.class, CacheAutoConfiguration.class, AopAutoConfiguration.class})
    static class WithoutBloomgate {}

    enum Provider {
        NO_CACHE,
        SPRING_DATA_REDIS,
        BLOOMGATE;

        ConfigurableApplicationContext start(String... more) {
            Stream<String> usual = Stream.of(
                    "test.url=" + rig.database.jdbcUrl(),
                    "spring.data.redis.url=" + rig.redis().url(),
                    this == NO_CACHE ? "spring.cache.type=none" : "spring.cache.type=redis",
                    "bloomgate.caches.items.filter=items",
                    "bloomgate.caches.items.deadline=2m",
                    "bloomgate.caches.stock.deadline=2m",
                    "bloomgate.caches.codes.deadline=2m",
                    "bloomgate.caches.memo.deadline=2m");
            return Application.start(
                    this == BLOOMGATE ? Application.class : WithoutBloomgate.class,
                    List.of(Shop.class, Catalogue.class, ShopDatabase.class),
                    Stream.of(usual, Catalogue.properties(), Stream.of(more))
                            .flatMap(each -> each)
                            .toArray(String[]::new));
        }
    }

    /** One provider's run of a scenario, with all that it was answered. */
    static final class Run {
        final List<Object> answers = new ArrayList<>();
        final List<ConfigurableApplicationContext> instances;
        final Shop one;
        final Shop other;

        Run(List<ConfigurableApplicationContext> instances) {
            this.instances = instances;
            one = instances.get(0).getBean(Shop.class);
            other = instances.get(1).getBean(Shop.class);
        }

        Cache cache(int instance, String name) {
            return instances.get(instance).getBean(CacheManager.class).getCache(name);
        }

        void note(Callable<?> call) {
            try {
                Object answer = call.call();
                Object plain = answer instanceof CompletableFuture<?> later ? later.join() : answer;
                answers.add(plain instanceof Cache.ValueWrapper held ? Arrays.asList("held", held.get()) : plain);
            } catch (Exception e) {
                answers.add(Arrays.asList(
                        e.getClass(), e.getCause() == null ? null : e.getCause().getClass()));
            }
        }

        void noteItem(long id) {
            for (Shop shop : List.of(one, other)) {
                note(() -> shop.item(id));
                note(() -> shop.unfiltered(id));
            }
        }

        void inTransaction(boolean commits, Runnable work) {
            new TransactionTemplate(instances.get(0).getBean(PlatformTransactionManager.class))
                    .executeWithoutResult(transaction -> {
                        work.run();
                        if (!commits) {
                            transaction.setRollbackOnly();
                        }
                    });
        }

        <T> T post(int instance, Supplier<T> work) {
            return Application.request(instances.get(instance), "POST", work);
        }
    }

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("items", 0);
        rig.database.execute("CREATE TABLE kinds (kind ENUM('BOOK', 'FILM') PRIMARY KEY, name VARCHAR(20))");
        rig.start(rig.daemonFor("items")
                .filter("kinds", "kinds", "kind")
                .set("bloomgate.filters.whole.table", "items")
                .set("bloomgate.filters.whole.gate", "false"));
        Stream.of(Provider.values()).forEach(each -> INSTANCES.put(each, List.of(each.start(), each.start())));
    }

    @AfterAll
    static void stop() {
        INSTANCES.values().forEach(both -> both.forEach(ConfigurableApplicationContext::close));
        rig.close();
    }

    static Rig rig() {
        return rig;
    }

    static ConfigurableApplicationContext instance(Provider provider, int nth) {
        return INSTANCES.get(provider).get(nth);
    }

    @Nested
    class AsTeamsWriteIt extends CatalogueScenarios {}

    @Nested
    class AnApplicationsLife extends LifeScenarios {}

    private static Arguments scenario(String name, Consumer<Run> steps) {
        return argumentSet(name, steps);
    }

    static Stream<Arguments> onTables() {
        return Stream.of(
                scenario("a row's life", run -> {
                    run.noteItem(1);
                    run.one.save(1, "first");
                    run.noteItem(1);
                    run.other.save(1, "second");
                    run.noteItem(1);
                    run.one.shout();
                    run.noteItem(1);
                    run.one.delete(1);
                    run.noteItem(1);
                }),
                scenario("an exception is not cached", run -> {
                    rig.write("INSERT INTO items VALUES (2, 'hidden')");
                    run.noteItem(2);
                    rig.write("UPDATE items SET title = 'shown' WHERE id = 2");
                    run.noteItem(2);
                }),
                scenario("requests read, change and save in turn", run -> {
                    run.one.save(3, "");
                    for (int nth = 0; nth < 6; nth++) {
                        Shop shop = nth % 2 == 0 ? run.one : run.other;
                        boolean onFilter = nth < 3;
                        run.noteItem(3);
                        run.post(
                                nth % 2,
                                () -> shop.save(
                                        3, (onFilter ? shop.item(3).orElseThrow() : shop.unfiltered(3)).title() + "x"));
                    }
                }),
                scenario("a transaction reads its own write", run -> {
                    run.one.save(4, "first");
                    run.noteItem(4);
                    run.inTransaction(true, () -> {
                        run.one.save(4, "second");
                        run.note(() -> List.of(run.one.item(4), run.one.unfiltered(4)));
                    });
                    run.noteItem(4);
                }));
    }

    @ParameterizedTest
    @MethodSource("onTables")
    void whereATableStandsBehindACacheAllThreeAgree(Consumer<Run> scenario) {
        assertThat(outcome(Provider.BLOOMGATE, scenario))
                .isEqualTo(outcome(Provider.NO_CACHE, scenario))
                .isEqualTo(outcome(Provider.SPRING_DATA_REDIS, scenario));
    }

    static Stream<Arguments> thatSpringDataRedisGetsWrong() {
        return Stream.of(
                scenario("a put in a transaction that rolls back", run -> {
                    run.one.save(5, "first");
                    run.inTransaction(false, () -> run.one.save(5, "never committed"));
                    run.noteItem(5);
                }),
                scenario("a request saves a row that another program has changed", run -> {
                    rig.write("INSERT INTO items VALUES (6, 'a'), (7, 'a')");
                    run.noteItem(6);
                    run.noteItem(7);
                    rig.write("UPDATE items SET title = 'ab'");
                    run.post(
                            1,
                            () -> run.other.save(
                                    6, run.other.item(6).orElseThrow().title() + "c"));
                    run.post(1, () -> run.other.save(7, run.other.unfiltered(7).title() + "c"));
                }));
    }

    @ParameterizedTest
    @MethodSource("thatSpringDataRedisGetsWrong")
    void whereTheOtherTwoDifferOverARowBloomgateSidesWithTheDatabase(Consumer<Run> scenario) {
        assertThat(outcome(Provider.BLOOMGATE, scenario))
                .isEqualTo(outcome(Provider.NO_CACHE, scenario))
                .isNotEqualTo(outcome(Provider.SPRING_DATA_REDIS, scenario));
    }

    @Test
    void norDoesANewInstanceSaveARowThatWasPutBeforeAnotherProgramChangedIt() {
        try (ConfigurableApplicationContext started = Provider.BLOOMGATE.start()) {
            List<Object> outcome =
                    outcome(List.of(INSTANCES.get(Provider.BLOOMGATE).get(0), started), run -> {
                        run.one.save(8, "a");
                        rig.write("UPDATE items SET title = 'ab'");
                        run.note(() -> run.post(1, () -> run.other.unfiltered(8).title()));
                    });

            assertThat(outcome).first().isEqualTo("ab");
        }
    }

    static Stream<Arguments> onNoTable() {
        return Stream.of(
                scenario("a one-time code", run -> {
                    run.one.issue("555", "1234");
                    run.note(() -> run.other.issued("555"));
                    run.note(() -> run.other.issuedLater("555"));
                    run.note(() -> run.post(1, () -> run.other.issued("555")));
                    run.inTransaction(true, () -> run.note(() -> run.one.issued("555")));
                    run.note(() -> run.cache(1, "codes").get("555"));
                    run.other.issueLater("555", CompletableFuture.completedFuture("5678"));
                    run.note(() -> run.one.issued("555"));
                    run.note(() -> {
                        run.one.withdrawAndFail("555");
                        return null;
                    });
                    run.note(() -> run.other.issued("555"));
                }),
                scenario("readers that throw, or have a default, for what was not put", run -> {
                    run.cache(0, "codes").put("text", "1234");
                    run.cache(0, "codes").put("attempts", 5);
                    run.note(() -> {
                        run.inTransaction(true, () -> run.note(() -> run.one.textOrFail("text")));
                        return "committed";
                    });
                    run.note(() -> run.post(1, () -> run.other.attempts("attempts")));
                }),
                scenario("a result that no table gave is kept for requests that write", run -> {
                    run.note(() -> run.post(0, () -> run.one.memo("token", "first")));
                    run.note(() -> run.post(1, () -> run.other.memo("token", "second")));
                    run.inTransaction(true, () -> run.note(() -> run.one.memo("token", "third")));
                }),
                scenario("keys of one text are one key", run -> {
                    UUID id = new UUID(1, 2);
                    List<List<Object>> alike = List.of(
                            List.of(42L, "42"),
                            List.of("43", 43),
                            List.of(BigInteger.TEN, (short) 10),
                            List.of(Colour.RED, "RED"),
                            List.of(true, "true"),
                            List.of(id, id.toString()),
                            List.of(new UserId(44), 44L),
                            List.of(List.of(1L, "a"), "1,a"),
                            List.of(new SimpleKey(1L, "b"), new SimpleKey("1", "b")));
                    for (List<Object> keys : alike) {
                        run.one.memo(keys.get(0), "first");
                        run.note(() -> run.other.memo(keys.get(0), "not evicted yet"));
                        run.other.forget(keys.get(1));
                        run.note(() -> run.one.memo(keys.get(0), "second"));
                    }
                    run.cache(0, "memo").put(45L, "put by a number");
                    run.note(() -> run.other.memo("45", "loaded by its text"));
                }),
                scenario("put and the three kinds of get", run -> {
                    List<Object> values = Arrays.asList("text", 7L, List.of(1, 2), Map.of("a", 1.5), null);
                    for (Object value : values) {
                        run.cache(0, "direct").put("key", value);
                        run.note(() -> run.cache(1, "direct").get("key"));
                        run.note(() -> run.cache(1, "direct").get("key", String.class));
                        run.note(() -> run.cache(1, "direct").get("key", () -> "loaded"));
                    }
                    run.cache(0, "direct").put("own class", new Code("1"));
                    run.note(() -> run.cache(1, "direct").get("own class", Code.class));
                    run.cache(0, "direct").put("bytes", new byte[] {1, 2});
                    run.note(() -> Arrays.toString(run.cache(1, "direct").get("bytes", byte[].class)));
                    run.note(() -> run.cache(0, "direct").get("never put"));
                    run.note(() -> run.cache(0, "direct").getName());
                }),
                scenario("get with a loader", run -> {
                    run.note(() -> run.cache(0, "direct").get("key", () -> {
                        throw new IOException();
                    }));
                    run.note(() -> run.cache(0, "direct").get("key", () -> "loaded"));
                    run.note(() -> run.cache(1, "direct").get("key", () -> "again"));
                    run.note(() -> run.cache(0, "direct").get("null", () -> null));
                    run.note(() -> run.cache(1, "direct").get("null"));
                }),
                scenario("retrieve", run -> {
                    run.note(() -> run.cache(0, "direct").retrieve("key"));
                    run.note(
                            () -> run.cache(0, "direct").retrieve("key", () -> CompletableFuture.completedFuture("a")));
                    run.note(
                            () -> run.cache(1, "direct").retrieve("key", () -> CompletableFuture.completedFuture("b")));
                    run.note(() -> run.cache(1, "direct").retrieve("key"));
                    run.note(() -> run.cache(1, "direct")
                            .retrieve("fails", () -> CompletableFuture.failedFuture(new IOException())));
                }),
                scenario("putIfAbsent lets one caller win", run -> {
                    run.note(() -> run.cache(0, "direct").putIfAbsent("lock", "one"));
                    run.note(() -> run.cache(1, "direct").putIfAbsent("lock", "other"));
                    CyclicBarrier together = new CyclicBarrier(8);
                    List<CompletableFuture<Boolean>> racers = IntStream.range(0, 8)
                            .mapToObj(nth -> CompletableFuture.supplyAsync(
                                    () -> race(together, run.cache(nth % 2, "direct"), nth),
                                    task -> new Thread(task).start()))
                            .toList();
                    run.note(() ->
                            racers.stream().filter(CompletableFuture::join).count());
                }),
                scenario("a lock is given back although its transaction rolls back", run -> {
                    run.inTransaction(false, () -> {
                        run.note(() -> run.cache(0, "direct").putIfAbsent("lock", "one"));
                        run.cache(0, "direct").evict("lock");
                        run.note(() -> run.cache(0, "direct").putIfAbsent("lock", "again"));
                        run.note(() -> run.cache(1, "direct").get("lock"));
                        run.cache(0, "direct").evict("lock");
                    });
                    run.note(() -> run.cache(1, "direct").putIfAbsent("lock", "other"));
                }),
                scenario("the four ways to evict", run -> {
                    List<Consumer<Cache>> ways = List.of(
                            cache -> cache.evict("key"),
                            cache -> run.note(() -> cache.evictIfPresent("key")),
                            Cache::clear,
                            cache -> run.note(cache::invalidate));
                    for (Consumer<Cache> way : ways) {
                        Stream.of("key", "another")
                                .forEach(key -> run.cache(0, "direct").put(key, "put"));
                        way.accept(run.cache(1, "direct"));
                        Stream.of("key", "another")
                                .forEach(key ->
                                        run.note(() -> run.cache(0, "direct").get(key)));
                    }
                }),
                scenario("a transaction sees its own puts and evictions", run -> {
                    Cache cache = run.cache(0, "direct");
                    Stream.of("evicted", "at once").forEach(key -> cache.put(key, "before"));
                    run.inTransaction(true, () -> {
                        List<String> changedLater = new ArrayList<>(List.of("as it was put"));
                        cache.put("put", changedLater);
                        changedLater.clear();
                        cache.evict("evicted");
                        cache.evictIfPresent("at once");
                        run.note(() -> run.cache(1, "direct").get("at once"));
                        Stream.of("put", "evicted").forEach(key -> run.note(() -> cache.get(key)));
                    });
                    Stream.of("put", "evicted")
                            .forEach(
                                    key -> run.note(() -> run.cache(1, "direct").get(key)));
                }));
    }

    private static boolean race(CyclicBarrier together, Cache cache, int racer) {
        try {
            together.await();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return cache.putIfAbsent("race", racer) == null;
    }

    @ParameterizedTest
    @MethodSource("onNoTable")
    void whereNoTableStandsBehindACacheBloomgateAnswersAsSpringDataRedisDoes(Consumer<Run> scenario) {
        assertThat(outcome(Provider.BLOOMGATE, scenario))
                .isEqualTo(outcome(Provider.SPRING_DATA_REDIS, scenario))
                .isNotEqualTo(outcome(Provider.NO_CACHE, scenario));
    }

    static Stream<Arguments> properties() {
        return Stream.of(
                argumentSet("type", "type=none", "type=none", (Consumer<Run>) run -> {
                    run.one.memo("key", "first");
                    run.note(() -> run.one.memo("key", "second"));
                }),
                argumentSet("key-prefix", "redis.key-prefix=one:", "redis.key-prefix=other:", (Consumer<Run>) run -> {
                    run.one.memo("key", "one's");
                    run.note(() -> run.other.memo("key", "other's"));
                    run.cache(1, "memo").clear();
                    run.note(() -> run.one.memo("key", "again"));
                }),
                argumentSet("cache-names", "cache-names=a,b", "cache-names=", (Consumer<Run>)
                        run -> run.note(() -> run.instances
                                .get(0)
                                .getBean(CacheManager.class)
                                .getCacheNames()
                                .containsAll(List.of("a", "b")))),
                argumentSet(
                        "cache-null-values", "redis.cache-null-values=false", "redis.enable-statistics=true", (Consumer<
                                        Run>)
                                run -> {
                                    run.note(() -> {
                                        run.cache(0, "direct").put("null", null);
                                        return null;
                                    });
                                    run.note(() -> run.cache(0, "direct").putIfAbsent("null", null));
                                    run.note(() -> run.cache(1, "direct").get("null"));
                                }),
                argumentSet("time-to-live", "redis.time-to-live=7m", "redis.time-to-live=0", (Consumer<Run>) run -> {
                    for (int instance = 0; instance < 2; instance++) {
                        run.cache(instance, "timed").put("key", "value");
                        long seconds = rig.redis().commands().keys("*timed*").stream()
                                .filter(key -> !key.contains(":state:"))
                                .map(rig.redis().commands()::ttl)
                                .findAny()
                                .orElseThrow();
                        boolean lasts =
                                seconds < 0 || seconds > Duration.ofDays(365).toSeconds();
                        run.note(() -> lasts ? "for ever" : (seconds + 59) / 60 + " minutes");
                        run.cache(instance, "timed").clear();
                    }
                }));
    }

    @ParameterizedTest
    @MethodSource("properties")
    void aPropertyOfSpringsCacheMeansTheSame(String ofOne, String ofOther, Consumer<Run> scenario) {
        List<List<Object>> outcomes = new ArrayList<>();
        for (Provider provider : List.of(Provider.BLOOMGATE, Provider.SPRING_DATA_REDIS)) {
            try (ConfigurableApplicationContext one = provider.start("spring.cache." + ofOne);
                    ConfigurableApplicationContext other = provider.start("spring.cache." + ofOther)) {
                outcomes.add(outcome(List.of(one, other), scenario));
            }
        }

        assertThat(outcomes.get(0))
                .isEqualTo(outcomes.get(1))
                .as("without the property")
                .isNotEqualTo(outcome(Provider.BLOOMGATE, scenario));
    }

    @Test
    void noMethodOfCacheIsLeftToSpringsDefault() throws NoSuchMethodException {
        Class<?> ours =
                new Run(INSTANCES.get(Provider.BLOOMGATE)).cache(0, "direct").getClass();

        for (Method method : Cache.class.getMethods()) {
            assertThat(ours.getMethod(method.getName(), method.getParameterTypes())
                            .getDeclaringClass())
                    .as(method.toString())
                    .isEqualTo(ours);
        }
    }

    private static List<Object> outcome(Provider provider, Consumer<Run> scenario) {
        return outcome(INSTANCES.get(provider), scenario);
    }

    private static List<Object> outcome(List<ConfigurableApplicationContext> instances, Consumer<Run> scenario) {
        Run run = new Run(instances);
        rig.write("DELETE FROM items");
        Stream.of("items", "stock", "codes", "memo", "direct")
                .forEach(name -> run.cache(0, name).clear());
        // A reader on another instance hears of that clearing a moment later.
        run.cache(1, "items").clear();
        scenario.accept(run);
        run.answers.add(rig.database.query("SELECT * FROM items ORDER BY id"));
        return run.answers;
    }
}
