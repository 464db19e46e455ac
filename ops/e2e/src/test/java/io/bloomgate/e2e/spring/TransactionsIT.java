package io.bloomgate.e2e.spring;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code @Cacheable} on a real database, daemon and pool. The cache "plain" has no daemon to mend a mistake. */
class TransactionsIT {
    private static final int POOL_SIZE = 2;
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicInteger ADVISED = new AtomicInteger();
    private static final int ROWS = 10_000;
    private static final AtomicLong SPARE = new AtomicLong(ROWS);
    private static final AtomicLong SEEDED = new AtomicLong();
    private static final ExecutorService THREADS = Executors.newCachedThreadPool();
    private static final HikariDataSource POOL = new HikariDataSource();
    private static final JdbcTemplate JDBC = new JdbcTemplate(POOL);
    private static final JdbcTransactionManager TRANSACTIONS = new JdbcTransactionManager(POOL);

    private static Rig rig;
    private static ConfigurableApplicationContext context;
    private static Posts posts;

    record Post(long id, String title) {}

    /** Its transactions are ordered ahead of its caches, which the starter turns round. */
    @EnableCaching
    @EnableTransactionManagement(order = Ordered.LOWEST_PRECEDENCE - 1)
    static class Posts {
        @Bean
        static JdbcTransactionManager transactions() {
            return TRANSACTIONS;
        }

        @Cacheable(cacheNames = "gated", sync = true)
        public Optional<Post> gated(long id) {
            return Optional.ofNullable(query(id));
        }

        @Cacheable(cacheNames = "plain", sync = true)
        public Post plain(long id) {
            return query(id);
        }

        @Cacheable(cacheNames = "pages", sync = true)
        @Transactional
        public List<Post> page(String tag, String order, int number) {
            RUNS.incrementAndGet();
            assertThat(TransactionSynchronizationManager.isActualTransactionActive())
                    .isTrue();
            return List.of(new Post(number, tag + "|" + order));
        }

        @Cacheable(cacheNames = "plain", key = "#id", sync = true)
        public Post failing(long id, IOException failure) throws IOException {
            throw failure;
        }

        @Cacheable(cacheNames = "rows", sync = true)
        public Map<String, Object> row(long id) {
            return JDBC.queryForMap("""
                    SELECT id, title, 1 AS small, 1.50 AS price, CAST(18446744073709551615 AS UNSIGNED) AS huge,
                      1e0 AS ratio, X'00FF' AS bytes, NULL AS nothing, DATE '2024-02-29' AS day, TIME '12:34:56' AS hour,
                      TIMESTAMP '2024-02-29 12:00:00.123456' AS moment
                    FROM posts WHERE id = ?""", id);
        }

        @CacheEvict(cacheNames = "plain", key = "#id")
        public void retitle(long id, String title) {
            JDBC.update("UPDATE posts SET title = ? WHERE id = ?", title, id);
        }

        private static Post query(long id) {
            RUNS.incrementAndGet();
            return JDBC.queryForList("SELECT title FROM posts WHERE id = ?", String.class, id).stream()
                    .map(title -> new Post(id, title))
                    .findFirst()
                    .orElse(null);
        }
    }

    @Aspect
    static class Audit {
        @Before("execution(* page(String, String, int))")
        public void count(JoinPoint call) {
            ADVISED.set((Integer) call.getArgs()[2]);
        }
    }

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", ROWS);
        rig.start(rig.daemonFor("posts"));
        POOL.setJdbcUrl(rig.database.jdbcUrl());
        POOL.setUsername("root");
        POOL.setMaximumPoolSize(POOL_SIZE);
        POOL.setConnectionTimeout(Patient.WAIT.toMillis());
        context = Application.start(
                List.of(Posts.class, Audit.class),
                "spring.data.redis.url=" + rig.redis().url(),
                "bloomgate.caches.gated.filter=posts",
                "bloomgate.caches.gated.deadline=2m",
                "bloomgate.caches.plain.deadline=2m",
                "bloomgate.caches.rows.deadline=2m",
                "bloomgate.caches.pages.deadline=2m");
        posts = context.getBean(Posts.class);
    }

    @AfterAll
    static void stop() throws SQLException {
        THREADS.shutdownNow();
        if (context != null) {
            context.close();
        }
        POOL.close();
        rig.close();
    }

    @Test
    void aRowOfQueryForMapKeepsItsClassesOrderAndIndifferenceToCase() {
        long id = seededId();
        Map<String, Object> loaded = new Posts().row(id);
        Map<String, Object> cached = posts.row(id);

        assertThat(cached).containsExactlyEntriesOf(loaded);
        assertThat(cached.get("PRICE")).isEqualTo(new BigDecimal("1.50"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gated", "plain"})
    void aTransactionSeesItsOwnWritesAndNobodyElseDoes(String cache) {
        long cached = seededId();
        long uncached = seededId();
        long inserted = cached + 1;
        assertThat(title(cache, cached)).isEqualTo("seeded");
        assertThat(title(cache, inserted)).isNull();

        new TransactionTemplate(TRANSACTIONS).executeWithoutResult(transaction -> {
            JDBC.update("UPDATE posts SET title = 'draft' WHERE id IN (?, ?)", cached, uncached);
            JDBC.update("INSERT INTO posts VALUES (?, 'draft')", inserted);
            assertThat(Stream.of(cached, uncached, inserted).map(id -> title(cache, id)))
                    .containsOnly("draft");
            assertThat(elsewhere(() -> title(cache, uncached))).isEqualTo("seeded");
            transaction.setRollbackOnly();
        });

        assertThat(Stream.of(cached, uncached, inserted).map(id -> title(cache, id)))
                .containsExactly("seeded", "seeded", null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOldSnapshotsNotFoundIsNotPublished(boolean readOnly) {
        long id = seededId() + 1;
        transaction(readOnly).executeWithoutResult(transaction -> {
            JDBC.queryForObject("SELECT COUNT(*) FROM posts", Long.class);
            rig.write("INSERT INTO posts VALUES (" + id + ", 'new')");
            // From here on the daemon would let a marker stand.
            assertThat(elsewhere(() -> title("gated", id))).isEqualTo("new");
            rig.awaitSettled("posts", id);
            for (String cache : List.of("gated", "plain")) {
                elsewhere(() ->
                        context.getBean(CacheManager.class).getCache(cache).evictIfPresent(id));
            }

            assertThat(title("gated", id)).isNull();
            assertThat(title("plain", id)).isNull();
        });

        assertThat(title("gated", id)).isEqualTo("new");
        assertThat(title("plain", id)).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"read-write", "read-only", "supports"})
    void callersThatHoldEveryConnectionWaitForNoLoader(String kind) throws Exception {
        long id = seededId();
        TransactionTemplate scope = transaction(kind.equals("read-only"));
        if (kind.equals("supports")) {
            scope.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);
        }
        CountDownLatch holding = new CountDownLatch(POOL_SIZE);
        CompletableFuture<Void> go = new CompletableFuture<>();
        Callable<String> holder = () -> scope.execute(transaction -> {
            JDBC.execute("DO 1");
            holding.countDown();
            go.join();
            return title("gated", id);
        });
        var holders =
                Stream.generate(() -> THREADS.submit(holder)).limit(POOL_SIZE).toList();
        assertThat(holding.await(2, MINUTES)).isTrue();
        // This one's load of the same key has the lease, and waits for a connection.
        var outsider = THREADS.submit(() -> title("gated", id));
        Patient.await("the loader waits").until(() -> POOL.getHikariPoolMXBean().getThreadsAwaitingConnection() == 1);

        go.complete(null);

        for (var held : holders) {
            assertThat(held.get(1, MINUTES)).isEqualTo("seeded");
        }
        assertThat(outsider.get(1, MINUTES)).isEqualTo("seeded");
    }

    @Test
    void aReadOnlyTransactionGetsHitsAndRejections() {
        long id = seededId();
        rig.awaitSettled("posts", id);
        posts.gated(id);

        LongStream.rangeClosed(1, Patient.TRIAL_LOADS).forEach(nth -> posts.gated(2_000_000 + nth));
        int runs = RUNS.get();

        transaction(true).executeWithoutResult(transaction -> {
            assertThat(posts.gated(id)).contains(new Post(id, "seeded"));
            assertThat(RUNS).hasValue(runs);
            LongStream.rangeClosed(1, 100)
                    .forEach(nth -> assertThat(posts.gated(1_000_000 + nth)).isEmpty());
        });

        assertThat(RUNS).as("but for spot checks").hasValueLessThan(runs + 50);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gated", "plain"})
    void readOnlyTransactionsFillTheCache(String cache) {
        long id = readyForSnapshots(cache);
        int runs = RUNS.get();

        for (int call = 0; call < 20; call++) {
            assertThat(transaction(true).<String>execute(transaction -> title(cache, id)))
                    .isEqualTo("seeded");
        }

        assertThat(RUNS).hasValue(runs + 1);
    }

    @ParameterizedTest
    @CsvSource({"gated, daemon", "gated, evict", "gated, clear", "plain, evict", "plain, clear"})
    void aSnapshotThatIsOlderThanAChangeIsNotStored(String cache, String evictor) {
        long id = readyForSnapshots(cache);
        Cache springs = context.getBean(CacheManager.class).getCache(cache);

        transaction(true).executeWithoutResult(transaction -> {
            JDBC.queryForObject("SELECT COUNT(*) FROM posts", Long.class);
            rig.database.execute(
                    "SET sql_log_bin = " + (evictor.equals("daemon") ? 1 : 0),
                    "UPDATE posts SET title = 'new' WHERE id = " + id);
            CompletableFuture.runAsync(
                            () -> {
                                switch (evictor) {
                                    case "evict" -> springs.evict(id);
                                    case "clear" -> springs.clear();
                                    default -> context.getBean(Bloomgate.class).sync();
                                }
                            },
                            THREADS)
                    .join();
            rig.awaitSettled("posts", id);

            assertThat(title(cache, id)).as("its own snapshot").isEqualTo("seeded");
            assertThat(elsewhere(() -> title(cache, id))).isEqualTo("new");
        });
    }

    @Test
    void aReadOnlyTransactionThatSeesUncommittedRowsStoresNothing() {
        long id = readyForSnapshots("gated");
        TransactionTemplate dirty = transaction(true);
        dirty.setIsolationLevel(TransactionDefinition.ISOLATION_READ_UNCOMMITTED);

        transaction(false).executeWithoutResult(writer -> {
            JDBC.update("UPDATE posts SET title = 'draft' WHERE id = ?", id);
            assertThat(elsewhere(() -> dirty.<String>execute(reader -> title("gated", id))))
                    .isEqualTo("draft");
            writer.setRollbackOnly();
        });

        assertThat(title("gated", id)).isEqualTo("seeded");
    }

    @Test
    void whatAReadOnlyTransactionLoadedGoesWithItsRollback() {
        long id = readyForSnapshots("gated");

        transaction(true).executeWithoutResult(transaction -> {
            // This pool is no bean, so its statements are not seen. MariaDB's driver does not enforce "read-only"
            // either.
            JDBC.execute((ConnectionCallback<Integer>) connection -> {
                connection.setReadOnly(false);
                try (Statement write = connection.createStatement()) {
                    return write.executeUpdate("UPDATE posts SET title = 'draft' WHERE id = " + id);
                }
            });
            assertThat(title("gated", id)).isEqualTo("draft");
            transaction.setRollbackOnly();
        });

        assertThat(title("gated", id)).isEqualTo("seeded");
    }

    @Test
    void aCommitShowsInTheNextReadWithNoEviction() {
        long id = seededId();
        for (int edit = 0; edit < 50; edit++) {
            String title = "edit " + edit;
            title("gated", id);
            transaction(false)
                    .executeWithoutResult(
                            transaction -> JDBC.update("UPDATE posts SET title = ? WHERE id = ?", title, id));
            assertThat(title("gated", id)).isEqualTo(title);
        }
    }

    /** A row that is not cached, once this process has heard that it is settled. */
    private static long readyForSnapshots(String cache) {
        long id = seededId();
        Cache springs = context.getBean(CacheManager.class).getCache(cache);
        Patient.await("a transaction stores what it loads").until(() -> {
            long other = SPARE.decrementAndGet() * 2;
            transaction(true).execute(transaction -> title(cache, other));
            return springs.get(other) != null;
        });
        return id;
    }

    @Test
    void anEvictionWaitsForTheCommit() {
        long id = seededId();
        posts.plain(id);
        int runs = RUNS.get();
        transaction(false).executeWithoutResult(transaction -> {
            posts.retitle(id, "kept");
            assertThat(elsewhere(() -> title("plain", id))).isEqualTo("seeded");
        });
        assertThat(RUNS).hasValue(runs);
        assertThat(title("plain", id)).isEqualTo("kept");

        posts.retitle(id, "no transaction");
        assertThat(title("plain", id)).isEqualTo("no transaction");
    }

    @Test
    void theMethodsOwnExceptionReachesTheCaller() {
        IOException failure = new IOException("disk");
        long id = seededId();

        assertThatThrownBy(() -> posts.failing(id, failure)).isSameAs(failure);
        transaction(false)
                .executeWithoutResult(transaction ->
                        assertThatThrownBy(() -> posts.failing(id, failure)).isSameAs(failure));
        assertThat(title("plain", id)).isEqualTo("seeded");
    }

    @Test
    void aLoadPassesThroughTheMethodsTransactionAndAspectsAndKeepsItsGenericType() {
        int runs = RUNS.get();

        for (int time = 0; time < 2; time++) {
            assertThat(posts.page("a,b", "c", 7)).containsExactly(new Post(7, "a,b|c"));
            assertThat(posts.page("a", "b,c", 7)).containsExactly(new Post(7, "a|b,c"));
        }

        assertThat(RUNS).hasValue(runs + 2);
        assertThat(ADVISED).hasValue(7);
    }

    @Test
    void callsThatCacheNothingAreMetered() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(registry));
        var inline =
                registry.get("bloomgate.inline.calls").tag("cache", "gated").functionCounter();
        double before = inline.count();

        transaction(false).executeWithoutResult(transaction -> posts.gated(seededId()));

        assertThat(inline.count()).isEqualTo(before + 1);
    }

    private static long seededId() {
        return SEEDED.addAndGet(2);
    }

    private static String title(String cache, long id) {
        Optional<Post> post = cache.equals("gated") ? posts.gated(id) : Optional.ofNullable(posts.plain(id));
        return post.map(Post::title).orElse(null);
    }

    private static TransactionTemplate transaction(boolean readOnly) {
        TransactionTemplate template = new TransactionTemplate(TRANSACTIONS);
        template.setReadOnly(readOnly);
        return template;
    }

    private static <T> T elsewhere(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, THREADS).join();
    }
}
