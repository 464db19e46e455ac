package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.AskCounter;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.dao.TransientDataAccessResourceException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a caller that may write is given, and what is stored of what it loads. No daemon keeps the filter "unkept". */
class WritingRequestsIT {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicLong IDS = new AtomicLong();
    private static volatile boolean isDatabaseDown;

    @AutoClose
    private static Rig rig;

    @AutoClose
    private static ConfigurableApplicationContext context;

    private static Titles titles;

    @EnableCaching(order = 0)
    static class Titles {
        private final JdbcTemplate jdbc;

        Titles(DataSource pool) {
            jdbc = new JdbcTemplate(pool);
        }

        @Cacheable("posts")
        public String post(long id) {
            return query("posts", id);
        }

        @Cacheable("users")
        public String user(long id) {
            return query("users", id);
        }

        @Cacheable("unkept")
        public String unkept(long id) {
            return query("posts", id);
        }

        @Cacheable("plain")
        public String plain(long id) {
            return query("posts", id);
        }

        @Cacheable(cacheNames = "around", key = "#id")
        public String around(long id, Supplier<String> inner) {
            return inner.get();
        }

        @Cacheable(cacheNames = "plain", key = "#id")
        public CompletableFuture<String> plainLater(long id, CompletableFuture<?> go) {
            return go.thenApplyAsync(ready -> query("posts", id));
        }

        @Cacheable("plain")
        public List<String> advised(long id) {
            return List.of(query("posts", id));
        }

        private String query(String table, long id) {
            RUNS.incrementAndGet();
            if (isDatabaseDown) {
                throw new TransientDataAccessResourceException("down", new SQLException());
            }
            return jdbc.queryForObject("SELECT title FROM " + table + " WHERE id = ?", String.class, id);
        }
    }

    @BeforeAll
    static void startServers() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 2_000);
        rig.createTable("users", 2_000);
        rig.start(rig.daemonFor("posts", "users"));
        context = start(
                "bloomgate.caches.posts.filter=posts",
                "bloomgate.caches.posts.max-staleness=1h",
                "bloomgate.caches.users.filter=users",
                "bloomgate.caches.users.max-staleness=1h",
                // So that an entry stays old, and only the kind of request can keep it from a caller.
                "bloomgate.caches.plain.ignore-tables=*",
                "bloomgate.caches.around.filter=posts",
                "bloomgate.caches.around.fresh=true");
        titles = context.getBean(Titles.class);
    }

    private static ConfigurableApplicationContext start(String... more) {
        return start(List.of(), more);
    }

    private static ConfigurableApplicationContext start(List<Class<?>> beans, String... more) {
        Stream<String> usual = Stream.concat(
                Stream.of(
                        "test.url=" + rig.database.jdbcUrl(),
                        "spring.data.redis.url=" + rig.redis().url()),
                Stream.of("posts", "users", "around", "plain", "unkept")
                        .map(cache -> "bloomgate.caches." + cache + ".deadline=2m"));
        return Application.start(
                Stream.concat(Stream.of(Titles.class, ShopDatabase.class), beans.stream())
                        .toList(),
                Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    }

    private static ConfigurableApplicationContext startWithNoDaemon() {
        return start(
                "bloomgate.read-own-writes=false",
                "bloomgate.caches.unkept.filter=unkept",
                "bloomgate.caches.unkept.ignore-tables=*",
                "bloomgate.caches.unkept.max-staleness=1h");
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "PUT", "PATCH", "DELETE"})
    void itSeesWhatAnotherProgramHasJustWritten(String method) {
        GatedCache<Long, String> ofTheSdk = Patient.cache(context.getBean(Bloomgate.class), "own")
                .filter("posts")
                .build(rig.titles("posts"));
        for (int edit = 0; edit < 10; edit++) {
            long id = unusedRow();
            Supplier<List<String>> reads = () ->
                    List.of(titles.post(id), titles.plain(id), ofTheSdk.get(id).orElseThrow());
            awaitHits(reads);
            rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);

            assertThat(Application.request(context, method, reads)).containsOnly("edited");
        }
    }

    @Test
    void itSeesItsOwnWriteOutsideATransaction() {
        for (int edit = 0; edit < 20; edit++) {
            long id = unusedRow();
            awaitHits(() -> titles.post(id));

            assertThat(Application.request(context, "POST", () -> {
                        jdbc().update("UPDATE posts SET title = ? WHERE id = ?", titles.post(id) + "!", id);
                        return titles.post(id);
                    }))
                    .isEqualTo("seeded!");
        }
    }

    @Test
    void itSeesWhatAnotherThreadHasWrittenSinceItsFirstReadAsUnderALock() {
        try (ConfigurableApplicationContext alone = startWithNoDaemon()) {
            Titles own = alone.getBean(Titles.class);
            JdbcTemplate jdbc = new JdbcTemplate(alone.getBean(DataSource.class));
            long id = unusedRow();

            assertThat(Application.request(alone, "POST", () -> {
                        awaitHits(() -> own.unkept(id));
                        CompletableFuture.runAsync(
                                        () -> jdbc.update("UPDATE posts SET title = 'edited' WHERE id = ?", id))
                                .join();
                        return own.unkept(id);
                    }))
                    .isEqualTo("edited");
        }
    }

    @Test
    void soDoTheThreadsThatItHandsWorkToUntilItHasEnded() throws Exception {
        try (ConfigurableApplicationContext alone = startWithNoDaemon()) {
            Titles own = alone.getBean(Titles.class);
            List<Long> ids = List.of(unusedRow(), unusedRow(), unusedRow(), unusedRow());
            ids.forEach(own::unkept);
            ids.forEach(id -> rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id));
            MockHttpServletRequest request = new MockHttpServletRequest("POST", "/");
            request.setAsyncSupported(true);

            assertThat(Application.request(alone, request, () -> {
                        request.startAsync();
                        return CompletableFuture.supplyAsync(() -> own.unkept(ids.get(0)))
                                .join();
                    }))
                    .isEqualTo("edited");
            assertThat(own.unkept(ids.get(1)))
                    .as("as the Callable of a controller")
                    .isEqualTo("edited");
            assertThat(Application.request(alone, "GET", () -> own.unkept(ids.get(2))))
                    .isEqualTo("seeded");
            request.getAsyncContext().complete();
            assertThat(own.unkept(ids.get(2))).isEqualTo("seeded");

            // A container may tell of the end twice, as after a timeout, and never if the request has thrown.
            request.getAsyncContext().complete();
            assertThat(Application.request(
                            alone,
                            "POST",
                            () -> CompletableFuture.supplyAsync(() -> own.unkept(ids.get(3)))
                                    .join()))
                    .isEqualTo("edited");
            MockHttpServletRequest failing = new MockHttpServletRequest("POST", "/");
            failing.setAsyncSupported(true);
            assertThatThrownBy(() -> Application.request(alone, failing, () -> {
                        failing.startAsync();
                        throw new IllegalStateException("thrown");
                    }))
                    .hasMessage("thrown");
            assertThat(own.unkept(ids.get(2))).isEqualTo("seeded");
        }
    }

    @Test
    void allItsHitsShareOneFenceOfEachFilter() {
        List<Long> ids = Stream.generate(WritingRequestsIT::unusedRow).limit(20).toList();
        Supplier<List<String>> reads = () -> ids.stream()
                .flatMap(id -> Stream.of(titles.post(id), titles.user(id)))
                .toList();
        awaitHits(() -> Application.request(context, "POST", reads));

        try (AskCounter ofPosts = new AskCounter(rig.redis(), new Layout("posts"));
                AskCounter ofUsers = new AskCounter(rig.redis(), new Layout("users"))) {
            int runs = RUNS.get();
            Application.request(context, "POST", () -> {
                titles.post(ids.get(0));
                Patient.await("the other filter has been asked too").until(() -> ofUsers.count() == 1);
                return reads.get();
            });

            assertThat(List.of(ofPosts.count(), ofUsers.count())).containsOnly(1);
            assertThat(RUNS).hasValue(runs);
        }
    }

    @Test
    void withNoDaemonItLoadsOrFailsWhileOtherRequestsStillHit() {
        try (ConfigurableApplicationContext alone = startWithNoDaemon()) {
            Titles own = alone.getBean(Titles.class);
            long id = unusedRow();
            own.unkept(id);
            rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);
            assertThat(Application.request(alone, "GET", () -> own.unkept(id))).isEqualTo("seeded");
            assertThat(Application.request(
                            alone,
                            "POST",
                            () -> alone.getBean(CacheManager.class)
                                    .getCache("unkept")
                                    .get(id)))
                    .isNull();

            isDatabaseDown = true;
            try {
                assertThatThrownBy(() -> Application.request(alone, "POST", () -> own.unkept(id)))
                        .isInstanceOf(TransientDataAccessResourceException.class);
            } finally {
                isDatabaseDown = false;
            }
            assertThat(Application.request(alone, "POST", () -> own.unkept(id))).isEqualTo("edited");
        }
    }

    @Test
    void anotherInstancesEntryOfATableIsNotGivenEither() {
        long id = unusedRow();
        titles.plain(id);
        rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);

        try (ConfigurableApplicationContext other = start()) {
            Titles own = other.getBean(Titles.class);
            assertThat(Application.request(other, "GET", () -> own.plain(id))).isEqualTo("seeded");
            assertThat(Application.request(other, "POST", () -> own.plain(id))).isEqualTo("edited");
        }
    }

    @Test
    void norAPutOfARowsColumnWhoeverWouldReadTheTable() {
        try (ConfigurableApplicationContext other = start()) {
            Titles own = other.getBean(Titles.class);
            long id = unusedRow();
            context.getBean(CacheManager.class).getCache("plain").put(id, "put before an edit");
            isDatabaseDown = true;
            try {
                assertThatThrownBy(() -> own.plain(unusedRow()))
                        .as("a run that ends before its query")
                        .hasMessage("down");
            } finally {
                isDatabaseDown = false;
            }
            int runs = RUNS.get();

            CompletableFuture<?> go = new CompletableFuture<>();
            CompletableFuture<String> later = Application.request(other, "POST", () -> own.plainLater(id, go));
            go.complete(null);

            assertThat(later.join()).isEqualTo("seeded");
            assertThat(Application.request(other, "POST", () -> own.plain(id))).isEqualTo("seeded");
            assertThat(RUNS).hasValue(runs + 2);
        }
    }

    /** As one that checks permissions would. It has no order, so it runs within the cache's. */
    @Aspect
    static class Inner {
        @Around("execution(* advised(long))")
        public Object mark(ProceedingJoinPoint call) throws Throwable {
            return List.of("advised " + call.proceed());
        }
    }

    @Test
    void aMethodThatRunsASecondTimePassesThroughItsAdviceAgain() {
        try (ConfigurableApplicationContext other = start(List.of(Inner.class))) {
            long id = unusedRow();
            context.getBean(CacheManager.class).getCache("plain").put(id, List.of("put before an edit"));
            int runs = RUNS.get();

            assertThat(new TransactionTemplate(other.getBean(PlatformTransactionManager.class))
                            .<List<String>>execute(
                                    transaction -> other.getBean(Titles.class).advised(id)))
                    .containsExactly("advised [seeded]");
            assertThat(RUNS).hasValue(runs + 2);
        }
    }

    @Test
    void aLoadOnAFilterTakesNoRowFromACacheThatNoDaemonFollows() {
        long id = unusedRow();
        titles.plain(id);
        rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);

        assertThat(titles.around(id, () -> titles.plain(id))).isEqualTo("edited");
    }

    @ParameterizedTest
    @ValueSource(strings = {"posts", "plain"})
    void aReadOnlyTransactionThatHasWrittenSeesItsWriteAndStoresNothing(String cache) {
        TransactionTemplate readOnly = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        readOnly.setReadOnly(true);
        Patient.await("such a transaction stores what it loads").until(() -> {
            long other = unusedRow();
            readOnly.execute(transaction -> title(cache, other));
            return runsOf(() -> title(cache, other)) == 0;
        });
        long cached = unusedRow();
        long uncached = unusedRow();
        title(cache, cached);

        readOnly.executeWithoutResult(transaction -> {
            // MariaDB's driver does not enforce "read-only" either.
            jdbc().execute((ConnectionCallback<Integer>) connection -> {
                connection.setReadOnly(false);
                try (Statement write = connection.createStatement()) {
                    return write.executeUpdate(
                            "UPDATE posts SET title = 'draft' WHERE id IN (" + cached + ", " + uncached + ")");
                }
            });
            assertThat(title(cache, uncached)).isEqualTo("draft");
            assertThat(CompletableFuture.supplyAsync(() -> title(cache, uncached))
                            .join())
                    .isEqualTo("seeded");
            assertThat(title(cache, cached)).isEqualTo("draft");
            transaction.setRollbackOnly();
        });
    }

    @Test
    void theWatchedPoolIsStillAPool() throws SQLException {
        HikariDataSource pool = context.getBean(HikariDataSource.class);

        try (var connection = pool.getConnection()) {
            assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isOne();
            assertThat(connection.unwrap(com.mysql.cj.jdbc.JdbcConnection.class))
                    .isNotNull();
        }
        assertThat(pool.unwrap(HikariDataSource.class).getMaximumPoolSize()).isEqualTo(4);
    }

    static class OnDruid {
        @Bean
        @Primary
        DruidDataSource druid() {
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(rig.database.jdbcUrl());
            pool.setUsername("root");
            return pool;
        }
    }

    static class MadeEarly {
        @Bean
        @Primary
        static DataSource early() {
            return new DriverManagerDataSource(rig.database.jdbcUrl(), "root", "");
        }

        @Bean
        static BeanFactoryPostProcessor beforeAnyWatch() {
            return beans -> beans.getBean("early");
        }
    }

    static class OnAFinalClass {
        @Bean
        @Primary
        DataSource sealed() {
            final class Sealed extends DriverManagerDataSource {}
            Sealed source = new Sealed();
            source.setUrl(rig.database.jdbcUrl());
            source.setUsername("root");
            return source;
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {OnDruid.class, OnAFinalClass.class, MadeEarly.class})
    void aLoadThroughAnyOtherDataSourceCountsAsATablesToo(Class<?> dataSource) throws SQLException {
        try (ConfigurableApplicationContext other = start(List.of(dataSource))) {
            Titles own = other.getBean(Titles.class);
            long id = unusedRow();
            own.plain(id);
            rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);

            assertThat(Application.request(other, "POST", () -> own.plain(id))).isEqualTo("edited");
            for (DruidDataSource pool :
                    other.getBeansOfType(DruidDataSource.class).values()) {
                pool.getConnection().close();
            }
        }
    }

    private static String title(String cache, long id) {
        return cache.equals("posts") ? titles.post(id) : titles.plain(id);
    }

    private static JdbcTemplate jdbc() {
        return new JdbcTemplate(context.getBean(DataSource.class));
    }

    private static long unusedRow() {
        return IDS.addAndGet(2);
    }

    private static int runsOf(Supplier<?> calls) {
        int before = RUNS.get();
        var unused = calls.get();
        return RUNS.get() - before;
    }

    private static void awaitHits(Supplier<?> calls) {
        Patient.await("the calls run no method").pollInSameThread().until(() -> runsOf(calls) == 0);
    }
}
