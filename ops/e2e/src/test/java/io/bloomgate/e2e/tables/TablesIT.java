package io.bloomgate.e2e.tables;

import static io.bloomgate.e2e.tables.Library.loads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Joiner;
import com.google.common.collect.Maps;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Values follow what their loads read, with nothing declared. */
class TablesIT {
    private static final String TITLE = "SELECT title FROM books WHERE id = ?";
    private static final String PAGE =
            "SELECT b.title, a.name FROM books b JOIN authors a ON a.id = b.author_id WHERE b.id = ?";
    private static final AtomicLong IDS = new AtomicLong(100);

    @AutoClose
    private static Rig rig;

    private static Library library;
    private static Library.Service service;

    private long book;
    private long otherBook;

    @BeforeAll
    static void start() {
        rig = Rig.on(Flavour.MARIADB).withReplica().start();
        library = new Library(rig);
        service = library.service();
    }

    @BeforeEach
    void addTwoBooksEachWithAnAuthorOfItsId() {
        book = IDS.incrementAndGet();
        otherBook = IDS.incrementAndGet();
        for (long id : List.of(book, otherBook)) {
            rig.write("INSERT INTO authors VALUES (" + id + ", 'Ann')");
            rig.write("INSERT INTO books VALUES (" + id + ", " + id + ", 'first')");
        }
    }

    private static void writeFromOutside(String sql) {
        rig.write(sql);
        service.gate.sync();
    }

    private void assertSurvives(GatedCache<Long, String> cache, String write) {
        service.warm(cache, book);
        long before = loads(cache);
        writeFromOutside(write);
        cache.get(book);
        assertThat(loads(cache)).as("loads after " + write).isEqualTo(before);
    }

    private void assertShows(GatedCache<Long, String> cache, String write, String value) {
        service.warm(cache, book);
        writeFromOutside(write);
        assertThat(cache.get(book)).contains(value);
    }

    private static String renaming(long author, String name) {
        return "UPDATE authors SET name = '" + name + "' WHERE id = " + author;
    }

    @Nested
    class Oracle extends OracleCases {
        @Override
        protected Library library() {
            return library;
        }

        @Override
        protected int passes() {
            return 2;
        }
    }

    @Nested
    class InSpring extends SpringCases {
        @Override
        Library library() {
            return library;
        }
    }

    @Test
    void withNoFilterAnEntryEndsWithItsTablesAndWithNoOthers() {
        GatedCache<Long, String> cache = service.cache(service.cache(), PAGE);
        assertSurvives(cache, "INSERT INTO visits VALUES (" + book + ", 1)");
        assertShows(cache, renaming(book, "Bob"), "first Bob");
    }

    @Test
    void anOutsideWriteEndsAnEntryWithNoFenceAskedFor() {
        GatedCache<Long, String> cache = service.cache(service.cache().filter("no-joins"), PAGE);
        service.warm(cache, book);
        Patient.awaitNearHit(cache, book);
        rig.write(renaming(book, "Bob"));

        Patient.await("the change shows").until(() -> cache.get(book).equals(Optional.of("first Bob")));
        assertThat(cache.stats().count(Event.WRONG_VALUE)).isZero();
    }

    @Test
    void aReadThatTheFilterCoversIsEvictedOnlyByItsKey() {
        GatedCache<Long, String> cache = service.cache(service.cache().filter(Library.RIGHT), PAGE);
        assertSurvives(cache, "UPDATE books SET title = 'second' WHERE id = " + otherBook);
        assertSurvives(cache, renaming(otherBook, "Bob"));
        assertShows(cache, renaming(book, "Cat"), "first Cat");
    }

    @Test
    void aForgottenJoinFallsBackToItsTableAndTheRestStaysPrecise() {
        GatedCache<Long, String> cache = service.cache(service.cache().filter("no-joins"), PAGE);
        assertSurvives(cache, "UPDATE books SET title = 'second' WHERE id = " + otherBook);
        assertShows(cache, renaming(book, "Bob"), "first Bob");
    }

    @Test
    void aDeleteThatCascadesFromASystemVersionedTableEndsAnEntry() {
        rig.database.execute(
                "CREATE TABLE series (id BIGINT PRIMARY KEY) WITH SYSTEM VERSIONING",
                "CREATE TABLE parts (series_id BIGINT, FOREIGN KEY (series_id) REFERENCES series (id) ON DELETE CASCADE)",
                "INSERT INTO series VALUES (1)",
                "INSERT INTO parts VALUES (1)");
        assertShows(service.cache(service.cache(), "SELECT COUNT(*) FROM parts"), "DELETE FROM series", "0");
    }

    /** What is still cached of the two books, after both were loaded together and the other one was edited. */
    private List<Optional<String>> afterBatchAndEdit(GatedCache<Long, String> cache) {
        List<Long> keys = List.of(book, otherBook);
        // Until the inserts have settled, the two entries may end at different times, and so be loaded apart.
        service.warm(() -> cache.getAll(keys), () -> loads(cache));
        cache.invalidateAll();
        service.warm(() -> cache.getAll(keys), () -> loads(cache));
        writeFromOutside("UPDATE books SET title = '" + IDS.incrementAndGet() + "' WHERE id = " + otherBook);
        return keys.stream().map(cache::getIfPresent).toList();
    }

    @Test
    void aBatchIsCoveredForEachOfItsKeys() {
        GatedCache<Long, String> oneByOne = service.cache(service.cache().filter(Library.RIGHT), TITLE);
        GatedCache<Long, String> together = service.cache()
                .filter(Library.RIGHT)
                .batchLoader(keys -> {
                    Library.query(
                            service.watched,
                            "SELECT title FROM books WHERE id IN ("
                                    + Joiner.on(", ").join(keys) + ")",
                            0);
                    return Maps.toMap(keys, key -> "first");
                })
                .build();

        assertThat(List.of(oneByOne, together))
                .map(this::afterBatchAndEdit)
                .containsOnly(List.of(Optional.of("first"), Optional.empty()));
    }

    @Test
    void aReadOfAnotherKeyOfTheBatchIsNotCovered() {
        GatedCache<Long, String> cache =
                service.cache().filter(Library.RIGHT).build(key -> Library.query(service.watched, TITLE, otherBook));

        assertThat(afterBatchAndEdit(cache)).containsOnly(Optional.empty());
    }

    @Test
    void aLoadThatSurvivesAnothersFailureFollowsEveryTable() {
        GatedCache<Long, String> failing = service.cache().build(key -> {
            throw new IllegalStateException("no such row");
        });
        GatedCache<Long, String> cache =
                service.cache().build(key -> Optional.of(String.valueOf(catchThrowable(() -> failing.get(key)))));
        service.warm(cache, book);
        writeFromOutside(renaming(book, "Bob"));

        assertThat(cache.getIfPresent(book)).isEmpty();
    }

    @Test
    void putIfAbsentGivesALoadedValueOnlyUntilThatHasEnded() {
        GatedCache<Long, String> cache = service.cache(service.cache(), PAGE);
        service.warm(cache, book);
        assertThat(cache.lookup(book).putIfAbsent("early")).contains("first Ann");
        writeFromOutside(renaming(book, "Bob"));

        assertThat(cache.lookup(book).putIfAbsent("put")).isEmpty();
        assertThat(cache.lookup(book).putIfAbsent("late")).contains("put");
    }

    @Test
    void ignoredTablesEndNoEntry() {
        assertSurvives(service.cache(service.cache().ignoreTables("AUTHORS"), PAGE), renaming(book, "Bob"));
        assertSurvives(service.cache(service.cache().ignoreTables("*"), PAGE), renaming(book, "Cat"));
        assertShows(service.cache(service.cache().ignoreTables("books"), PAGE), renaming(book, "Dan"), "first Dan");
    }

    @Test
    void aValueFollowsWhatItTookFromOtherCaches() {
        String name = "SELECT name FROM authors WHERE id = ?";
        for (GatedCache<Long, String> inner : List.of(
                service.cache(service.cache(), name),
                service.cache(service.cache().filter("other-table"), name))) {
            String next = "Bob " + IDS.incrementAndGet();
            service.warm(inner, book);
            assertShows(service.cache().filter("no-joins").build(inner::get), renaming(book, next), next);
        }
    }

    @Test
    void aHitOnTheSameFilterAndKeyKeepsAValuePrecise() {
        GatedCache<Long, String> inner = service.cache(service.cache().filter(Library.RIGHT), TITLE);
        assertSurvives(
                service.cache().filter(Library.RIGHT).build(inner::get),
                "UPDATE books SET title = 'second' WHERE id = " + otherBook);
    }

    @Test
    void aLoaderThatQueriesOnAnotherThreadIsFollowedAllTheSame() {
        GatedCache<Long, String> cache = service.cache().buildAsync(TablesIT::queryOnAnotherThread);
        assertShows(cache, renaming(book, "Bob"), "first Bob");
    }

    @Test
    void soIsAValueThatTookSuchALoadersUnstoredResult() {
        GatedCache<Long, String> inner = service.cache().build();
        GatedCache<Long, String> outer = service.cache()
                .build(key -> inner.lookup(key)
                        .onThisThread()
                        .usingOtherThreads()
                        .storeIf(row -> false)
                        .get(() -> queryOnAnotherThread(key))
                        .join());
        assertShows(outer, renaming(book, "Bob"), "first Bob");
    }

    private static CompletableFuture<Optional<String>> queryOnAnotherThread(long key) {
        return CompletableFuture.supplyAsync(() -> {
            try {
                return Library.query(service.watched, PAGE, key);
            } catch (SQLException e) {
                throw new CompletionException(e);
            }
        });
    }

    @Test
    void anotherProcessUsesAnEntryUntilItsTableChanges() {
        GatedCache<Long, String> first = service.cache(Patient.cache(service.gate, "shared"), PAGE);
        service.warm(first, book);
        Library.Service other = library.service();
        GatedCache<Long, String> second = other.cache(Patient.cache(other.gate, "shared"), PAGE);
        assertThat(second.get(book)).contains("first Ann");
        assertThat(loads(second)).isZero();

        rig.write(renaming(book, "Bob"));
        other.gate.sync();
        assertThat(second.get(book)).contains("first Bob");
    }

    @Test
    void withNoDaemonAnAnnouncedWriteEndsAnEntry() throws SQLException {
        Library.Service reader = library.new Service("alone", library.pool);
        GatedCache<Long, String> cache = reader.cache(reader.cache(), PAGE);
        Patient.await("a hit")
                .until(() -> cache.get(book).isPresent() && cache.stats().count(Event.REDIS_HIT) > 0);
        Library.write(library.new Service("alone", library.pool).watched, renaming(book, "Bob"));

        assertThat(cache.get(book)).contains("first Bob");
    }

    @Test
    void whatAnUndeclaredReplicaGaveIsReportedAndNotKeptForLong() {
        rig.replica().awaitCaughtUpWith(rig.database);
        Library.Service lagging = library.new Service(Library.PREFIX, library.poolOf(rig.replica()));
        GatedCache<Long, String> cache =
                lagging.cache(lagging.cache().filter(Library.RIGHT).maxStaleness(Duration.ofMillis(300)), TITLE);
        long added = IDS.incrementAndGet();
        rig.replica().execute("STOP SLAVE");
        try {
            rig.write("UPDATE books SET title = 'second' WHERE id = " + book);
            rig.write("INSERT INTO books VALUES (" + added + ", " + book + ", 'new')");
            lagging.gate.sync();
            assertThat(List.of(cache.get(book), cache.get(added)))
                    .containsExactly(Optional.of("first"), Optional.empty());
        } finally {
            rig.replica().execute("START SLAVE");
        }
        rig.replica().awaitCaughtUpWith(rig.database);

        assertThat(cache.get(added)).contains("new");
        Patient.await("the old value ends").until(() -> cache.get(book).equals(Optional.of("second")));
        assertThat(cache.stats().count(Event.LAGGING_LOAD)).isGreaterThanOrEqualTo(2);
        assertThat(cache.stats().count(Event.WRONG_VALUE)).isZero();
    }

    @Test
    void theAuditFindsAnUnloggedWriteWatchedOrNotAndLeavesTheTimeAlone() {
        Library.Service own = library.service();
        GatedCache<Long, String> watched = own.cache(own.cache(), TITLE);
        GatedCache<Long, String> clock = service.cache(service.cache(), "SELECT NOW() FROM books WHERE id = ?");
        GatedCache<Long, String> unwatched = Patient.cache(
                        rig.connect(Patient.gate(rig.redis()).keyPrefix(Library.PREFIX)), "unwatched")
                .ignoreTables()
                .filter(Library.RIGHT)
                .build(key -> Library.query(library.pool, TITLE, key));
        own.warm(watched, book);
        service.warm(clock, book);
        Patient.await("a settled entry")
                .until(() -> unwatched.fresh().get(book).isPresent()
                        && loads(unwatched) < unwatched.stats().count(Event.REQUEST));
        rig.database.execute("SET sql_log_bin = 0", "UPDATE books SET title = 'unlogged' WHERE id = " + book);

        Patient.await("the audit has judged all three")
                .until(() ->
                        List.of(
                                                watched.get(book),
                                                unwatched.get(book),
                                                clock.get(book).map(time -> "unlogged"))
                                        .stream()
                                        .allMatch(Optional.of("unlogged")::equals)
                                && clock.stats().count(Event.VARYING_VALUE) > 0);
        assertThat(List.of(watched, unwatched, clock))
                .map(cache -> cache.stats().count(Event.WRONG_VALUE))
                .containsExactly(1L, 1L, 0L);
    }
}
