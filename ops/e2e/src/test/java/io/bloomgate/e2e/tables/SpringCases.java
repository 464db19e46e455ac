package io.bloomgate.e2e.tables;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.e2e.spring.Application;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Patient;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.defaults.DefaultSqlSessionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.PropertyResolver;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** {@code @Cacheable} methods, with the statements that Hibernate, MyBatis and jOOQ really send. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SpringCases {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicLong IDS = new AtomicLong(10_000);

    private ConfigurableApplicationContext application;
    private Finders finders;
    private long book;
    private long otherBook;

    abstract Library library();

    /** Each gives a book's author and its number of reviews. */
    enum Way {
        HIBERNATE_FIND_AND_LAZY_LIST,
        HIBERNATE_JOIN_FETCH,
        MYBATIS,
        JOOQ,
        JOOQ_MULTISET
    }

    @Entity(name = "Author")
    @Table(name = "authors")
    static class Author {
        @Id
        long id;

        String name = "";
    }

    @Entity(name = "Review")
    @Table(name = "reviews")
    static class Review {
        @Id
        long id;
    }

    @Entity(name = "Book")
    @Table(name = "books")
    static class Book {
        @Id
        long id;

        @ManyToOne
        Author author;

        @OneToMany
        @JoinColumn(name = "book_id")
        List<Review> reviews;

        String summary() {
            return author.name + " " + reviews.size();
        }
    }

    interface BookMapper {
        @Select("SELECT CONCAT(name, ' ', (SELECT COUNT(*) FROM reviews WHERE book_id = books.id))"
                + " FROM books INNER JOIN authors ON authors.id = author_id WHERE books.id = #{id} LIMIT 1")
        String summary(long id);
    }

    static class Database {
        @Bean
        static HikariDataSource pool(PropertyResolver properties) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(properties.getRequiredProperty("test.url"));
            pool.setUsername("root");
            return pool;
        }

        @Bean
        static LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource pool) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(pool);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(
                    PersistenceManagedTypes.of(Author.class.getName(), Review.class.getName(), Book.class.getName()));
            factory.setJpaPropertyMap(Map.of("hibernate.dialect", "org.hibernate.dialect.MariaDBDialect"));
            return factory;
        }
    }

    @EnableCaching
    static class Finders {
        private final DataSource source;
        private final EntityManagerFactory entities;

        Finders(DataSource source, EntityManagerFactory entities) {
            this.source = source;
            this.entities = entities;
        }

        @Cacheable("by-key")
        public String byKey(long id, Way way) {
            RUNS.incrementAndGet();
            return switch (way) {
                case HIBERNATE_FIND_AND_LAZY_LIST ->
                    inSession(session -> session.find(Book.class, id).summary());
                case HIBERNATE_JOIN_FETCH ->
                    inSession(session -> session.createQuery(
                                    "from Book b join fetch b.author left join fetch b.reviews where b.id = :id",
                                    Book.class)
                            .setParameter("id", id)
                            .getSingleResult()
                            .summary());
                case MYBATIS -> byMyBatis(id);
                case JOOQ ->
                    byJooq(
                            id,
                            DSL.field(DSL.selectCount().from(table("reviews")).where(isOfBook())));
                case JOOQ_MULTISET ->
                    byJooq(
                            id,
                            DSL.multiset(DSL.select(column("reviews", "id"))
                                            .from(table("reviews"))
                                            .where(isOfBook()))
                                    .convertFrom(List::size));
            };
        }

        @Cacheable("searches")
        public List<String> search(String prefix) {
            RUNS.incrementAndGet();
            return new JdbcTemplate(source)
                    .queryForList("SELECT name FROM authors WHERE name LIKE ? ORDER BY id", String.class, prefix + "%");
        }

        @Cacheable("visits")
        public int visitsOf(long id) {
            RUNS.incrementAndGet();
            return new JdbcTemplate(source)
                    .queryForList("SELECT hits FROM visits WHERE id = ?", id)
                    .size();
        }

        /** Reads one table on this thread, and another elsewhere. */
        @Cacheable("futures")
        public CompletableFuture<Integer> visitsLater(long id) {
            JdbcTemplate jdbc = new JdbcTemplate(source);
            jdbc.queryForList("SELECT title FROM books WHERE id = ?", id);
            return CompletableFuture.supplyAsync(() -> jdbc.queryForList("SELECT hits FROM visits WHERE id = ?", id)
                    .size());
        }

        @Cacheable("old")
        public String meantToBeOld(long id) {
            RUNS.incrementAndGet();
            return new JdbcTemplate(source).queryForObject("SELECT name FROM authors WHERE id = ?", String.class, id);
        }

        private String inSession(Function<EntityManager, String> work) {
            try (EntityManager session = entities.createEntityManager()) {
                return work.apply(session);
            }
        }

        private String byMyBatis(long id) {
            Configuration mappers = new Configuration(new Environment("test", new JdbcTransactionFactory(), source));
            mappers.addMapper(BookMapper.class);
            try (SqlSession session = new DefaultSqlSessionFactory(mappers).openSession()) {
                return session.getMapper(BookMapper.class).summary(id);
            }
        }

        private String byJooq(long id, Field<Integer> reviews) {
            return DSL.using(source, SQLDialect.MARIADB)
                    .select(DSL.field(DSL.name("blog", "authors", "name"), String.class), reviews)
                    .from(table("books"))
                    .join(table("authors"))
                    .on(column("authors", "id").eq(column("books", "author_id")))
                    .where(column("books", "id").eq(id))
                    .fetchSingle(row -> row.value1() + " " + row.value2());
        }

        private static Condition isOfBook() {
            return column("reviews", "book_id").eq(column("books", "id"));
        }

        private static org.jooq.Table<?> table(String name) {
            return DSL.table(DSL.name("blog", name));
        }

        private static Field<Long> column(String table, String name) {
            return DSL.field(DSL.name("blog", table, name), Long.class);
        }
    }

    static class Pages {
        private final Finders finders;

        Pages(Finders finders) {
            this.finders = finders;
        }

        @Cacheable("pages")
        public String page(String prefix) {
            RUNS.incrementAndGet();
            return String.join(", ", finders.search(prefix));
        }

        @Cacheable("around-a-future")
        public int visits(long id) {
            RUNS.incrementAndGet();
            return finders.visitsLater(id).join();
        }
    }

    @BeforeAll
    void start() {
        application = Application.start(
                List.of(Database.class, Finders.class, Pages.class),
                "test.url=" + library().rig.database.jdbcUrl() + "?allowMultiQueries=true",
                "spring.data.redis.url=" + library().rig.redis().url(),
                "bloomgate.key-prefix=" + Library.PREFIX,
                "bloomgate.caches.by-key.filter=" + Library.RIGHT,
                "bloomgate.caches.around-a-future.filter=" + Library.RIGHT,
                "bloomgate.caches.old.ignore-tables=visits, authors");
        finders = application.getBean(Finders.class);
    }

    @AfterAll
    void stop() {
        application.close();
    }

    @BeforeEach
    void addBooks() {
        book = IDS.incrementAndGet();
        otherBook = IDS.incrementAndGet();
        for (long id : List.of(book, otherBook)) {
            write(
                    "INSERT INTO authors VALUES (" + id + ", 'Ann')",
                    "INSERT INTO books VALUES (" + id + ", " + id + ", '')");
        }
    }

    private void write(String... statements) {
        List.of(statements).forEach(library().rig::write);
        application.getBean(Bloomgate.class).sync();
    }

    private void warm(Runnable read) {
        Patient.await("a hit").pollInSameThread().until(() -> {
            int runs = RUNS.get();
            write();
            read.run();
            return RUNS.get() == runs;
        });
    }

    private static String[] edit(long id) {
        return new String[] {
            "UPDATE authors SET name = 'Bob' WHERE id = " + id,
            "UPDATE books SET title = 'edited' WHERE id = " + id,
            "INSERT INTO reviews VALUES (" + id + ", " + id + ", 5)"
        };
    }

    @ParameterizedTest
    @EnumSource
    void theUsualStatementsAreCoveredByTheirFilter(Way way) {
        warm(() -> finders.byKey(book, way));
        int runs = RUNS.get();
        write(edit(otherBook));
        assertThat(finders.byKey(book, way)).isEqualTo("Ann 0");
        assertThat(RUNS).hasValue(runs);

        write(edit(book));
        assertThat(finders.byKey(book, way)).isEqualTo("Bob 1");
    }

    @Test
    void aSearchAndThePageThatTookItFromTheCacheNeedNothingDeclared() {
        Pages pages = application.getBean(Pages.class);
        warm(() -> finders.search("Zoe"));
        warm(() -> pages.page("Zoe"));
        write("UPDATE authors SET name = 'Zoe' WHERE id = " + book);

        assertThat(pages.page("Zoe")).isEqualTo("Zoe");
        assertThat(finders.search("Zoe")).containsExactly("Zoe");
    }

    @Test
    void aValueOnAFilterFollowsWhatAFutureWithinItMayHaveRead() {
        Pages pages = application.getBean(Pages.class);
        pages.visits(otherBook);
        warm(() -> pages.visits(book));
        write("INSERT INTO visits VALUES (" + book + ", 1)");

        assertThat(pages.visits(book)).isEqualTo(1);
    }

    @Test
    void ignoredTablesEndNoEntry() {
        warm(() -> finders.meantToBeOld(book));
        write(edit(book));

        assertThat(finders.meantToBeOld(book)).isEqualTo("Ann");
    }

    @Test
    void theLinesThatStatusAdvisesNameTheTableAndItsKey() {
        warm(() -> finders.visitsOf(book));

        Patient.await("the advice is shown")
                .untilAsserted(() -> assertThat(library().daemon.status().toString())
                        .contains("blog.visits", "table=visits", "bloomgate.caches.visits.filter="));
    }
}
