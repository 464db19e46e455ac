package io.bloomgate.e2e.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JPA application on one version of Spring Boot. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JpaCases {
    private static final AtomicLong IDS = new AtomicLong(10_000);
    private static final int CONNECTIONS = 10;

    /**
     * Where a request makes its calls: under open-in-view, in a read-only transaction without that, in both, or under
     * open-in-view and {@code PROPAGATION_SUPPORTS}.
     */
    enum Caller {
        VIEW,
        TRANSACTION,
        BOTH,
        SUPPORTS
    }

    private final Rig rig;
    private final App app;
    private final Queue<Long> settled = new ArrayDeque<>();

    JpaCases(Rig rig, App app) {
        this.rig = rig;
        this.app = app;
    }

    @Test
    void lazyAssociationsOfACachedEntityStillLoad() {
        long id = settledPost();
        app.awaitHit("post-pages", "/posts/" + id);
        long misses = app.misses("post-pages");
        assertThat(app.answer("/posts/" + id + "/whole").body()).isEqualTo("Ann[]");
        assertThat(app.misses("post-pages")).isEqualTo(misses);

        app.post("/posts/" + id + "/comments?text=hello");
        assertThat(app.awaitHit("post-pages", "/posts/" + id + "/whole")).isEqualTo("Ann[hello]");
    }

    @Test
    void savingAHitKeepsTheCollectionsThatWereNotLoaded() {
        long id = settledPost();
        rig.write("INSERT INTO tags VALUES (" + id + ", 'a'), (" + id + ", 'b')");
        app.awaitHit("post-pages", "/posts/" + id);
        long misses = app.misses("post-pages");

        app.post("/habits/save-a-hit/" + id);

        assertThat(app.misses("post-pages")).isEqualTo(misses);
        assertThat(app.answer("/posts/" + id).body()).isEqualTo("saved");
        assertThat(rig.database.queryLong("SELECT COUNT(*) FROM tags WHERE post_id = " + id))
                .isEqualTo(2);
    }

    @Test
    void eachPageIsAnEntryAndARejectionIsTheEmptyPageThatWasAskedFor() {
        long id = settledPost();
        Stream.of("a", "b", "c").forEach(text -> app.post("/posts/" + id + "/comments?text=" + text));
        String pages = "/posts/" + id + "/comments?size=2&sort=text";
        assertThat(app.awaitHit("comments", pages)).isEqualTo("[a, b] page 0 of 2");
        assertThat(app.awaitHit("comments", pages + "&page=1")).isEqualTo("[c] page 1 of 2");
        assertThat(app.awaitHit("comments", pages + ",desc")).isEqualTo("[c, b] page 0 of 2");

        long misses = app.misses("comments");
        for (int nth = 0; nth < 100; nth++) {
            assertThat(app.answer("/posts/" + (2_000_000 + nth) + "/comments?page=" + nth % 2)
                            .body())
                    .isEqualTo("[] page " + nth % 2 + " of 0");
        }
        assertThat(app.misses("comments") - misses).isLessThan(50);
    }

    @Test
    void requestsThatHoldEveryConnectionShareOneLoad() {
        long id = settledPost();
        long misses = app.misses("post-pages");

        List<CompletableFuture<String>> requests = atWork(id, 2 * CONNECTIONS);
        rig.write("DO RELEASE_LOCK('work')");

        assertThat(requests.stream().map(CompletableFuture::join)).containsOnly("first");
        System.out.println("20 cold requests ran the method " + (app.misses("post-pages") - misses) + " times");
        assertThat(app.misses("post-pages") - misses).isBetween(1L, 2L);
    }

    @Test
    void aPersistenceContextThatIsOlderThanAChangeIsNotStored() {
        long id = settledPost();
        CompletableFuture<String> old = atWork(id, 1).get(0);
        rig.write("UPDATE posts SET title = 'second' WHERE id = " + id);
        awaitStreamed();
        rig.write("DO RELEASE_LOCK('work')");

        assertThat(old.join()).isEqualTo("second");
        assertThat(app.answer("/posts/" + id).body()).isEqualTo("second");
    }

    @ParameterizedTest
    @EnumSource
    void anEntityThatWasChangedAndNotSavedIsNotStored(Caller caller) {
        long id = settledPost();

        String own = get("/sessions/preview/" + id, caller);

        assertThat(app.awaitHit("post-pages", "/posts/" + id)).isEqualTo("first");
        assertThat(app.awaitHit("summaries", "/sessions/summary/" + id)).isEqualTo("first");
        assertThat(own).isEqualTo("first, first; the caller still has: never saved");
        assertThat(column("title", id)).isEqualTo("first");
    }

    @ParameterizedTest
    @EnumSource
    void aFieldThatHibernateDoesNotTrackIsNotStored(Caller caller) {
        long id = settledPost();

        get("/sessions/note/" + id, caller);

        assertThat(app.awaitHit("summaries", "/sessions/summary/" + id)).isEqualTo("first");
    }

    @ParameterizedTest
    @EnumSource
    void neitherAMissNorAHitsAssociationsSaveTheCallersNewChild(Caller caller) {
        long id = settledPost();
        long hit = settledPost();
        app.awaitHit("post-pages", "/posts/" + hit);

        assertThat(get("/sessions/unsaved-child/" + id + "/" + hit, caller)).isEqualTo("Ann[], 0 callbacks");
        assertThat(count("comments WHERE post_id = " + id)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"VIEW", "TRANSACTION"})
    void anAssociationThatOnlyTheFirstCallerHadLoadedIsNotStored(Caller caller) {
        long id = insertPost();
        rig.write("INSERT INTO authors VALUES (" + id + ", 'Bob')");
        rig.write("UPDATE posts SET author_id = " + id + " WHERE id = " + id);
        awaitStreamed();

        assertThat(get("/sessions/author-first/" + id, caller)).isEqualTo("Bob, Bob[]");
        // The daemon does not follow this table.
        rig.write("UPDATE authors SET name = 'Robert' WHERE id = " + id);

        long misses = app.misses("post-pages");
        assertThat(app.answer("/posts/" + id + "/whole").body()).isEqualTo("Robert[]");
        assertThat(app.misses("post-pages")).isEqualTo(misses);
    }

    @Test
    void whatAMissGaveIsWrittenOnceWhenItIsSavedAndNotOtherwise() {
        long saved = settledPost();
        long unsaved = insertPost();
        rig.write("INSERT INTO tags VALUES (" + saved + ", 'a')");

        app.post("/sessions/save-one-of-two/" + saved + "/" + unsaved);

        assertThat(List.of(column("title", saved), column("title", unsaved))).containsExactly("changed", "first");
        assertThat(count("comments WHERE post_id = " + saved)).isOne();
        assertThat(count("comments WHERE post_id = " + unsaved)).isZero();
        assertThat(count("tags WHERE post_id = " + saved)).isOne();
    }

    @Test
    void lazyChildrenLoadInTheCallersSessionOnAMissAsOnAHit() {
        long id = settledPost();
        rig.write("INSERT INTO comments (post_id, text) VALUES (" + id + ", 'child')");
        String path = "/sessions/children-are-managed/" + id;

        assertThat(app.answer(path).body()).isEqualTo("true");
        assertThat(app.awaitHit("post-pages", path)).isEqualTo("true");
        assertThat(app.answer(path + "/uncacheable").body()).isEqualTo("true");
    }

    @Test
    void aCachedMethodsOwnWriteIsCommittedAndAudited() {
        long id = settledPost();

        app.answer("/sessions/visit/" + id);

        assertThat(count("visits WHERE id = " + id)).isOne();
        assertThat(count("visits_aud WHERE id = " + id)).isOne();
    }

    @Test
    void theSessionOfALoadEndsWithItsCallers() {
        assertThat(app.answer("/sessions/lifetime/" + IDS.incrementAndGet()).body())
                .isEqualTo("open: true, afterwards: false");
    }

    @Test
    void aLoadReadsItsCallersSnapshotAndDoesNotEndIt() {
        long id = settledPost();

        assertThat(app.answer("/sessions/snapshot/" + id).body()).isEqualTo("first, then first");
        assertThat(app.answer("/posts/" + id).body()).isEqualTo("second");
    }

    @Test
    void aLoadThatFailsStillDoomsItsCallersTransaction() {
        rig.write("INSERT IGNORE INTO posts (id) VALUES (-1)");
        assertThat(app.answer("/sessions/failure-in-transaction").body()).isEqualTo("rolled back");
    }

    @ParameterizedTest
    @EnumSource
    void aLoadWithinALoadHasItsOwnSessionToo(Caller caller) {
        assertThat(get("/sessions/nested/" + settledPost(), caller)).isEqualTo("first");
    }

    @Test
    void aSessionWithAFilterNeitherFillsNorReadsTheCache() {
        long id = settledPost();
        Stream.of("kind", "rude").forEach(text -> app.post("/posts/" + id + "/comments?text=" + text));
        awaitStreamed();

        assertThat(app.answer("/sessions/polite/" + id).body()).isEqualTo("[kind]");
        assertThat(app.awaitHit("comments", "/sessions/comments/" + id)).isEqualTo("[kind, rude]");
        assertThat(app.answer("/sessions/polite/" + id).body()).isEqualTo("[kind]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"find", "query", "new-transaction"})
    void aRowFromTheSecondLevelCacheIsNotStored(String way) {
        long id = settledPost();
        String uncached = "/sessions/second-level/" + id + "/" + way;
        app.answer(uncached);
        rig.write("UPDATE posts SET title = 'second' WHERE id = " + id);
        awaitStreamed();

        for (String caller : List.of("VIEW", "TRANSACTION", "NOTHING")) {
            assertThat(app.answer(uncached).body()).as("Hibernate's own cache").isEqualTo("first");
            assertThat(app.awaitHit("headlines", "/sessions/headline/" + id + "/" + way + "?in=" + caller))
                    .as(caller)
                    .isEqualTo("second");
        }
    }

    @Test
    void anEnhancedEntitysLazyAssociationsStillLoad() {
        long id = settledPost();
        rig.write("INSERT INTO tags VALUES (" + id + ", 'a')");

        assertThat(app.answer("/articles/" + id).body()).isEqualTo("first by Ann [a]");
        assertThat(app.awaitHit("articles", "/articles/" + id)).isEqualTo("first by Ann [a]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void savingAnEnhancedEntityLosesNothing(boolean isHit) {
        long id = settledPost();
        rig.write("INSERT INTO tags VALUES (" + id + ", 'a')");
        if (isHit) {
            app.awaitHit("articles", "/articles/" + id);
        }

        app.post("/articles/" + id);

        assertThat(column("CONCAT_WS(' ', title, published, author_id)", id)).isEqualTo("saved 2024-01-01 1");
        assertThat(count("tags WHERE post_id = " + id)).isEqualTo(2);
    }

    @Test
    void anEnhancedEntityIsCachedOnlyWithItsLazyColumns() {
        long id = settledPost();

        assertThat(app.awaitHit("essays", "/essays/" + id + "?fetch=true")).isEqualTo("first");
        for (int read = 0; read < 3; read++) {
            assertThat(app.answer("/essays/" + id + "?fetch=false").body()).isEqualTo("first");
        }
        assertThat(app.log()).containsPattern("Essay .*lazy.*title");
    }

    @Test
    void postsThatSaveACachedEntityLoseNoChildWhileTheDaemonIsFrozen() {
        long id = cachedOwner();
        AtomicLong posted = new AtomicLong();
        rig.daemon().process().freeze();
        try {
            // Long enough for plain reads to give up on the daemon, which they do after 3 s of failed fences.
            Patient.await("the outage goes on")
                    .pollInterval(Duration.ofMillis(200))
                    .during(Duration.ofSeconds(6))
                    .untilAsserted(() -> app.post("/owners/" + id + "/pets?name=" + posted.incrementAndGet()));
        } finally {
            ConsumersIT.thaw();
        }

        assertThat(count("pets WHERE owner_id = " + id)).isEqualTo(posted.get());
    }

    @Test
    void aPostThatSavesACachedEntityKeepsAChildThatSqlHasJustAdded() {
        long id = cachedOwner();
        int rounds = 20;
        for (int round = 0; round < rounds; round++) {
            // In some rounds the request comes before the daemon has evicted the owner.
            app.awaitHit("owners", "/owners/" + id + "/pets");
            rig.write("INSERT INTO pets (owner_id, name) VALUES (" + id + ", 'by SQL')");
            app.post("/owners/" + id + "/pets?name=posted");
        }

        assertThat(count("pets WHERE owner_id = " + id)).isEqualTo(2L * rounds);
    }

    private long cachedOwner() {
        long id = IDS.incrementAndGet();
        rig.write("INSERT INTO owners VALUES (" + id + ")");
        app.awaitHit("owners", "/owners/" + id + "/pets");
        rig.awaitSettled("owners", id);
        return id;
    }

    @Test
    void theActuatorListsAndClearsAnUnlistedCache() {
        assertThat(app.answer("/actuator/caches").body()).contains("post-pages", "comments", "statistics");
        app.awaitHit("statistics", "/posts/count");
        insertPost();

        assertThat(app.http.send("DELETE", "/actuator/caches/statistics", "").statusCode())
                .isEqualTo(204);
        assertThat(app.answer("/posts/count").body()).isEqualTo(rig.database.queryString("SELECT COUNT(*) FROM posts"));
    }

    /** Returns once as many as can have a connection wait for the lock, which the caller must release. */
    private List<CompletableFuture<String>> atWork(long id, int requests) {
        rig.write("DO GET_LOCK('work', 300)");
        List<CompletableFuture<String>> begun = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> app.http.get("/habits/work-first/" + id).body(), task -> new Thread(task).start()))
                .limit(requests)
                .toList();
        Patient.await("the requests are at work")
                .until(() -> rig.database.queryLong(
                                "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'")
                        == Math.min(requests, CONNECTIONS));
        return begun;
    }

    private String get(String path, Caller caller) {
        return app.answer(path + "?in=" + caller).body();
    }

    private String column(String expression, long id) {
        return rig.database.queryString("SELECT " + expression + " FROM posts WHERE id = " + id);
    }

    private long count(String rows) {
        return rig.database.queryLong("SELECT COUNT(*) FROM " + rows);
    }

    private long settledPost() {
        // Many at once, since each wait takes a second.
        if (settled.isEmpty()) {
            Stream.generate(this::insertPost).limit(50).forEach(settled::add);
            awaitStreamed();
        }
        return settled.remove();
    }

    /** Returns once the application has heard that every earlier write has settled, as a later row shows. */
    private void awaitStreamed() {
        long later = insertPost();
        app.awaitHit("post-pages", "/posts/" + later);
        rig.awaitSettled("posts", later);
    }

    private long insertPost() {
        long id = IDS.incrementAndGet();
        rig.write("INSERT INTO posts (id, title, author_id) VALUES (" + id + ", 'first', 1)");
        return id;
    }
}
