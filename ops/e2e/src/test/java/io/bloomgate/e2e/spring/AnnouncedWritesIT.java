package io.bloomgate.e2e.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.micrometer.MicrometerMetricsTrackerFactory;
import io.bloomgate.e2e.fresh.WriterWaits;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.defaults.DefaultSqlSessionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.flywaydb.core.api.migration.BaseJavaMigration;
import org.flywaydb.core.api.migration.Context;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.flyway.FlywayAutoConfiguration;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.mock.web.DelegatingServletOutputStream;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewFilter;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionTimedOutException;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * One application, which lists no cache, writes, and another reads at once. No daemon has the key prefix
 * {@link #ALONE}, so there nothing but an announcement can make an edit show.
 */
class AnnouncedWritesIT {
    private static final String ALONE = "alone";
    private static final String EDIT = "UPDATE posts SET title = 'edited' WHERE id = ?";
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicLong IDS = new AtomicLong();

    @AutoClose
    private static Rig rig;

    private static Instances withDaemon;
    private static Instances alone;

    private record Instances(ApplicationContext writer, Titles reader) {
        static Instances on(String prefix) {
            return new Instances(
                    rig.own(start(prefix, List.of(ShopDatabase.class, OnJpa.class))),
                    rig.own(start(
                                    prefix,
                                    List.of(ShopDatabase.class, Titles.class),
                                    "bloomgate.caches.posts.filter=posts",
                                    "bloomgate.caches.posts.deadline=2m",
                                    "bloomgate.caches.posts.max-staleness=1h"))
                            .getBean(Titles.class));
        }

        long cachedRow() {
            long id = IDS.addAndGet(2);
            Patient.await("the row is cached").pollInSameThread().until(() -> {
                int runs = RUNS.get();
                return reader.post(id).equals("seeded") && RUNS.get() == runs;
            });
            return id;
        }

        void assertShows(LongConsumer edit) {
            long id = cachedRow();
            edit.accept(id);
            assertThat(reader.post(id)).isEqualTo("edited");
        }
    }

    @EnableCaching
    static class Titles {
        private final JdbcTemplate jdbc;

        Titles(DataSource pool) {
            jdbc = new JdbcTemplate(pool);
        }

        @Cacheable("posts")
        public String post(long id) {
            RUNS.incrementAndGet();
            return jdbc.queryForObject("SELECT title FROM posts WHERE id = ?", String.class, id);
        }
    }

    @Entity(name = "Post")
    @Table(name = "posts")
    static class Post {
        @Id
        long id;

        String title = "";
    }

    interface PostMapper {
        @Update("UPDATE posts SET title = 'edited' WHERE id = #{id}")
        void edit(long id);
    }

    static class OnJpa {
        @Bean
        static LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource pool) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(pool);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Post.class.getName()));
            factory.setJpaPropertyMap(Map.of("hibernate.dialect", "org.hibernate.dialect.MariaDBDialect"));
            return factory;
        }

        @Bean
        @Primary
        static JpaTransactionManager jpaTransactions(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        static OpenEntityManagerInViewFilter openInView(EntityManagerFactory factory) {
            return new OpenEntityManagerInViewFilter() {
                @Override
                protected EntityManagerFactory lookupEntityManagerFactory() {
                    return factory;
                }
            };
        }
    }

    @BeforeAll
    static void startServers() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 1_000);
        rig.start(rig.daemonFor("posts"));
        withDaemon = Instances.on(Layout.DEFAULT_PREFIX);
        alone = Instances.on(ALONE);
    }

    enum Library {
        JDBC,
        JDBC_BATCH,
        JDBC_TRANSACTION,
        JPA,
        MYBATIS,
        JOOQ,
        JOOQ_TRANSACTION
    }

    @ParameterizedTest
    @EnumSource
    void anEditShowsInTheOtherInstanceAtOnce(Library library) {
        for (Instances both : List.of(withDaemon, alone)) {
            both.assertShows(id -> onNewThread(() -> edit(both.writer(), library, id)));
            both.assertShows(id -> request(both.writer(), "GET", () -> edit(both.writer(), library, id)));
        }
    }

    private static void edit(ApplicationContext writer, Library library, long id) {
        DataSource source = writer.getBean(DataSource.class);
        switch (library) {
            case JDBC -> jdbc(writer).update(EDIT, id);
            case JDBC_BATCH -> jdbc(writer).batchUpdate(EDIT, List.<Object[]>of(new Object[] {id}));
            case JDBC_TRANSACTION ->
                new TransactionTemplate(writer.getBean(JdbcTransactionManager.class))
                        .executeWithoutResult(transaction -> jdbc(writer).update(EDIT, id));
            case JPA -> inTransaction(writer, transaction -> entities(writer).find(Post.class, id).title = "edited");
            case MYBATIS -> {
                Configuration mappers =
                        new Configuration(new Environment("test", new JdbcTransactionFactory(), source));
                mappers.addMapper(PostMapper.class);
                try (SqlSession session = new DefaultSqlSessionFactory(mappers).openSession()) {
                    session.getMapper(PostMapper.class).edit(id);
                    session.commit();
                }
            }
            case JOOQ ->
                DSL.using(source, SQLDialect.MARIADB)
                        .update(DSL.table("posts"))
                        .set(DSL.field("title"), "edited")
                        .where(DSL.field("id").eq(id))
                        .execute();
            case JOOQ_TRANSACTION ->
                DSL.using(source, SQLDialect.MARIADB)
                        .transaction(transaction -> transaction.dsl().execute(EDIT, id));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"stream", "writer", "flush", "redirect", "error"})
    void noPartOfAResponseLeavesBeforeTheEditShows(String way) {
        long id = alone.cachedRow();
        List<String> shown = new ArrayList<>();
        MockHttpServletResponse client =
                responseThatRuns(() -> shown.add(alone.reader().post(id)));

        Application.serve(alone.writer(), new MockHttpServletRequest("GET", "/"), client, (request, given, chain) -> {
            HttpServletResponse response = (HttpServletResponse) given;
            ServletOutputStream stream = response.getOutputStream();
            PrintWriter writer = response.getWriter();
            edit(alone.writer(), Library.JDBC, id);
            switch (way) {
                case "stream" -> stream.write('.');
                case "writer" -> writer.print(".");
                case "flush" -> response.flushBuffer();
                case "redirect" -> response.sendRedirect("/");
                default -> response.sendError(409);
            }
        });

        assertThat(shown).containsExactly("edited");
    }

    private static MockHttpServletResponse responseThatRuns(Runnable onSending) {
        OutputStream wire = new OutputStream() {
            @Override
            public void write(int oneByte) {
                onSending.run();
            }
        };
        return new MockHttpServletResponse() {
            @Override
            public ServletOutputStream getOutputStream() {
                return new DelegatingServletOutputStream(wire);
            }

            @Override
            public PrintWriter getWriter() {
                return new PrintWriter(wire, false, UTF_8) {
                    @Override
                    public void write(String text, int offset, int length) {
                        onSending.run();
                    }
                };
            }

            @Override
            public void flushBuffer() {
                onSending.run();
            }

            @Override
            public void sendRedirect(String location) {
                onSending.run();
            }

            @Override
            public void sendError(int status) {
                onSending.run();
            }
        };
    }

    @Test
    void aRequestThatThrowsWaitsToo() {
        alone.assertShows(id -> assertThatThrownBy(() -> request(alone.writer(), "POST", () -> {
                    edit(alone.writer(), Library.JDBC, id);
                    throw new IllegalStateException("thrown");
                }))
                .hasMessage("thrown"));
    }

    @Test
    void aTransactionThatFailsJustBeforeItsCommitLeavesItsThreadWaitingForLaterOnes() {
        TransactionSynchronization timesOut = new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                throw new TransactionTimedOutException("late");
            }
        };
        alone.assertShows(id -> onNewThread(() -> {
            assertThatThrownBy(() -> inTransaction(
                            alone.writer(),
                            failing -> TransactionSynchronizationManager.registerSynchronization(timesOut)))
                    .hasMessage("late");
            edit(alone.writer(), Library.JPA, id);
        }));
    }

    @Test
    void aPostOrAnAsynchronousRequestWaitsForWhatABusyThreadHasWrittenForIt() {
        ExecutorService worker = Executors.newSingleThreadExecutor();
        // The worker waits for only a few of these writes itself.
        LongConsumer handOver = id -> CompletableFuture.runAsync(
                        () -> {
                            for (int nth = 0; nth < 20; nth++) {
                                jdbc(alone.writer()).update(EDIT, -1);
                            }
                            jdbc(alone.writer()).update(EDIT, id);
                        },
                        worker)
                .join();
        try {
            alone.assertShows(id -> request(alone.writer(), "POST", () -> handOver.accept(id)));
            for (String method : List.of("GET", "POST")) {
                alone.assertShows(id -> {
                    MockHttpServletRequest request = new MockHttpServletRequest(method, "/");
                    request.setAsyncSupported(true);
                    Application.request(alone.writer(), request, () -> {
                        // Other work's commits must not use the request's wait up.
                        handOver.accept(-1);
                        return request.startAsync();
                    });
                    handOver.accept(id);
                    request.getAsyncContext().complete();
                });
            }
        } finally {
            worker.shutdown();
        }
    }

    @Test
    void aRequestOrTransactionThatWroteNothingLeavesNoMark() {
        try (ConfigurableApplicationContext writer = start("unmarked", List.of(ShopDatabase.class, OnJpa.class))) {
            Runnable work = () -> {
                inTransaction(writer, transaction -> entities(writer).find(Post.class, 2L));
                inTransaction(writer, transaction -> {
                    jdbc(writer).update("DELETE FROM posts WHERE id = 2");
                    transaction.setRollbackOnly();
                });
                jdbc(writer).queryForObject("SELECT 1", Long.class);
            };
            work.run();
            request(writer, "POST", work);
        }

        assertThat(rig.redis().commands().exists(Layout.marks("unmarked"))).isZero();
        alone.assertShows(id -> edit(alone.writer(), Library.JPA, id));
        assertThat(rig.redis().commands().exists(Layout.marks(ALONE))).isOne();
    }

    @Test
    void norDoesAnApplicationThatHasTurnedItOff() {
        try (ConfigurableApplicationContext writer =
                start("off", List.of(ShopDatabase.class), "bloomgate.read-own-writes=false")) {
            edit(writer, Library.JDBC_TRANSACTION, -1);
            request(writer, "POST", () -> edit(writer, Library.JDBC, -1));
        }

        assertThat(rig.redis().commands().exists(Layout.marks("off"))).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"transaction", "nested transactions", "open-in-view"})
    void theWriterWaitsWithNoConnection(String where) throws Exception {
        ApplicationContext writer = withDaemon.writer();
        long id = IDS.addAndGet(2);
        Consumer<TransactionStatus> write = transaction -> jdbc(writer).update(EDIT, id);
        TransactionTemplate inner = new TransactionTemplate(writer.getBean(PlatformTransactionManager.class));
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        Runnable work =
                switch (where) {
                    case "transaction" -> () -> inTransaction(writer, write);
                    case "nested transactions" ->
                        () -> inTransaction(writer, outer -> inner.executeWithoutResult(write));
                    default ->
                        () -> Application.serve(
                                writer,
                                new MockHttpServletRequest("POST", "/"),
                                new MockHttpServletResponse(),
                                (request, response, chain) -> {
                                    inTransaction(writer, write);
                                    response.flushBuffer();
                                    assertThat(entities(writer).find(Post.class, id).title)
                                            .as("the session goes on")
                                            .isEqualTo("edited");
                                });
                };

        assertThat(WriterWaits.activeConnections(writer.getBean(HikariDataSource.class), work))
                .containsOnly(0);
    }

    @Test
    void aSessionWithAnOpenResultKeepsItsConnection() {
        ApplicationContext writer = alone.writer();

        Application.serve(
                writer,
                new MockHttpServletRequest("POST", "/"),
                new MockHttpServletResponse(),
                (request, response, chain) -> {
                    edit(writer, Library.JPA, IDS.addAndGet(2));
                    try (Stream<Long> ids = entities(writer)
                            .createQuery("SELECT id FROM Post WHERE id <= 4 ORDER BY id", Long.class)
                            .getResultStream()) {
                        Iterator<Long> rows = ids.iterator();
                        assertThat(rows.next()).isEqualTo(2);
                        response.flushBuffer();
                        assertThat(rows.next()).isEqualTo(4);
                    }
                });
    }

    static final class Sealed extends DriverManagerDataSource {
        Sealed() {
            super(rig.database.jdbcUrl(), "root", "");
        }
    }

    static class Transactions {
        @Bean
        JdbcTransactionManager transactions(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    static class OnDruid {
        @Bean
        DruidDataSource druid() {
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(rig.database.jdbcUrl());
            pool.setUsername("root");
            return pool;
        }
    }

    static class FinalBehindAnInterface {
        @Bean
        DataSource sealed() {
            return new Sealed();
        }
    }

    static class Routed {
        @Bean
        DataSource target() {
            return new Sealed();
        }

        @Bean
        DataSource routing(@Qualifier("target") DataSource target) {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return "only";
                }
            };
            routing.setTargetDataSources(Map.of("only", target));
            return routing;
        }

        @Bean
        @Primary
        DataSource lazy(@Qualifier("routing") DataSource routing) {
            return new LazyConnectionDataSourceProxy(routing);
        }
    }

    static class OnOneConnection {
        @Bean
        SingleConnectionDataSource single() {
            return new SingleConnectionDataSource(rig.database.jdbcUrl(), "root", "", false);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {OnDruid.class, FinalBehindAnInterface.class, Routed.class, OnOneConnection.class})
    void anyOtherDataSourceIsWatchedToo(Class<?> dataSource) {
        try (ConfigurableApplicationContext writer = start(ALONE, List.of(dataSource, Transactions.class))) {
            alone.assertShows(id -> request(writer, "GET", () -> edit(writer, Library.JDBC, id)));
            alone.assertShows(id -> request(writer, "GET", () -> edit(writer, Library.JDBC_TRANSACTION, id)));
        }
    }

    static class DeclaredAsFinal {
        @Bean
        Sealed sealed() {
            return new Sealed();
        }

        @Bean
        JdbcTransactionManager transactions(Sealed source) {
            return new JdbcTransactionManager(source);
        }
    }

    static class MadeEarly extends Transactions {
        @Bean
        static DataSource early() {
            return new Sealed();
        }

        @Bean
        static BeanFactoryPostProcessor beforeAnyWatch() {
            return beans -> beans.getBean("early");
        }
    }

    static class NoBean extends FinalBehindAnInterface {
        @Bean
        JdbcTransactionManager transactions() {
            return new JdbcTransactionManager(new Sealed());
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {DeclaredAsFinal.class, MadeEarly.class, NoBean.class})
    void oneThatCannotBeWatchedStillHasItsTransactionsAnnounced(Class<?> dataSource) {
        try (ConfigurableApplicationContext writer = start(ALONE, List.of(dataSource))) {
            JdbcTemplate jdbc = new JdbcTemplate(
                    writer.getBean(JdbcTransactionManager.class).getDataSource());

            alone.assertShows(id -> inTransaction(writer, transaction -> jdbc.update(EDIT, id)));
        }
    }

    /** As under JTA, the application closes its connection, and the manager then commits past it. */
    @SuppressWarnings("serial")
    static class CommitsLater extends AbstractPlatformTransactionManager {
        private static final SingleConnectionDataSource ENLISTED = new SingleConnectionDataSource();

        @Bean
        static DataSource enlisted() {
            ENLISTED.setUrl(rig.database.jdbcUrl());
            ENLISTED.setUsername("root");
            ENLISTED.setSuppressClose(true);
            ENLISTED.setAutoCommit(false);
            return new DelegatingDataSource(rig.own(ENLISTED));
        }

        @Override
        protected Object doGetTransaction() {
            return ENLISTED;
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            new JdbcTemplate(ENLISTED).execute("COMMIT");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {
            new JdbcTemplate(ENLISTED).execute("ROLLBACK");
        }
    }

    @Test
    void aCommitThatComesAfterItsConnectionsCloseIsAnnounced() {
        try (ConfigurableApplicationContext writer = start(ALONE, List.of(CommitsLater.class))) {
            alone.assertShows(id -> inTransaction(writer, transaction -> {
                jdbc(writer).update(EDIT, id);
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    /** It runs after the close. The reader loads the old row again, after all that was announced. */
                    @Override
                    public void beforeCompletion() {
                        writer.getBean(Bloomgate.class).announceWrite();
                        alone.reader().post(id);
                    }
                });
            }));
        }
    }

    @ImportAutoConfiguration(FlywayAutoConfiguration.class)
    static class Migrating {
        @Bean
        BaseJavaMigration migration(@Value("${test.id}") long id) {
            return new V2__Edit(id);
        }
    }

    static class V2__Edit extends BaseJavaMigration {
        private final long id;

        V2__Edit(long id) {
            this.id = id;
        }

        @Override
        public void migrate(Context flyway) throws SQLException {
            try (Statement statement = flyway.getConnection().createStatement()) {
                statement.execute(EDIT.replace("?", String.valueOf(id)));
            }
        }
    }

    @Test
    void aMigrationShowsOnceItsApplicationHasStarted() {
        alone.assertShows(id -> rig.own(start(
                ALONE,
                List.of(ShopDatabase.class, Migrating.class),
                "spring.flyway.baseline-on-migrate=true",
                "test.id=" + id)));
    }

    @Test
    void thePoolKeepsItsMetersAndKnowsItsConnections() throws SQLException {
        try (ConfigurableApplicationContext writer = start(ALONE, List.of(ShopDatabase.class))) {
            MeterRegistry meters = new SimpleMeterRegistry();
            // As Spring Boot's actuator does it.
            HikariDataSource pool = DataSourceUnwrapper.unwrap(
                    writer.getBean(DataSource.class), HikariConfigMXBean.class, HikariDataSource.class);
            pool.setMetricsTrackerFactory(new MicrometerMetricsTrackerFactory(meters));

            Connection connection = writer.getBean(DataSource.class).getConnection();
            assertThat(meters.get("hikaricp.connections.acquire").timer().count())
                    .isOne();
            Connection physical = connection.unwrap(com.mysql.cj.jdbc.JdbcConnection.class);

            writer.getBean(HikariDataSource.class).evictConnection(connection);
            Patient.await("the pool has closed the connection").until(physical::isClosed);
        }
    }

    private static ConfigurableApplicationContext start(String prefix, List<Class<?>> beans, String... more) {
        Stream<String> usual = Stream.of(
                "test.url=" + rig.database.jdbcUrl(),
                "spring.data.redis.url=" + rig.redis().url(),
                "bloomgate.key-prefix=" + prefix);
        return Application.start(beans, Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
    }

    private static void request(ApplicationContext writer, String method, Runnable work) {
        Application.request(writer, method, () -> {
            work.run();
            return method;
        });
    }

    /** A new thread has not used up its waits for autocommit writes. */
    private static void onNewThread(Runnable work) {
        CompletableFuture.runAsync(work, task -> new Thread(task).start()).join();
    }

    private static void inTransaction(ApplicationContext writer, Consumer<TransactionStatus> work) {
        new TransactionTemplate(writer.getBean(PlatformTransactionManager.class)).executeWithoutResult(work);
    }

    private static JdbcTemplate jdbc(ApplicationContext writer) {
        return new JdbcTemplate(writer.getBean(DataSource.class));
    }

    private static EntityManager entities(ApplicationContext writer) {
        return SharedEntityManagerCreator.createSharedEntityManager(writer.getBean(EntityManagerFactory.class));
    }
}
