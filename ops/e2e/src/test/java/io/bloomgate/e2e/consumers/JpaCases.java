package io.bloomgate.e2e.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The JPA application on one version of Spring Boot. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JpaCases {
    private static final AtomicLong IDS = new AtomicLong(10_000);
    private static final int CONNECTIONS = 10;

    private final Rig rig;
    private final App app;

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

        assertThat(old.join()).isEqualTo("first");
        assertThat(app.answer("/posts/" + id).body()).isEqualTo("second");
    }

    @Test
    void anEntityThatWasChangedAndNotSavedIsNotStored() {
        long id = settledPost();

        assertThat(app.answer("/habits/preview/" + id).body()).isEqualTo("never saved");
        assertThat(app.answer("/posts/" + id).body()).isEqualTo("first");
    }

    @Test
    void theActuatorListsAndClearsAnUnlistedCache() {
        assertThat(app.answer("/actuator/caches").body()).contains("post-pages", "comments", "statistics");
        app.awaitHit("statistics", "/posts/count");
        settledPost();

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

    private long settledPost() {
        long id = insertPost();
        awaitStreamed();
        return id;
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
