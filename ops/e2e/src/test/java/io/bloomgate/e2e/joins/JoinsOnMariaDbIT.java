package io.bloomgate.e2e.joins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.sdk.ValueType;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Also tries what does not depend on the kind of server. Each test has rows of its own, beyond the oracle's. */
class JoinsOnMariaDbIT extends PageOracle {
    JoinsOnMariaDbIT() {
        super(Flavour.MARIADB);
    }

    @Test
    void aChangeEvictsOnlyThePagesThatItReaches() {
        rig.database.execute(
                "INSERT INTO users (id, name) VALUES (100, 'Ann'), (101, 'Bob')",
                "INSERT INTO posts (id, author_id) VALUES (100, 100), (101, 100), (102, 101)",
                "INSERT INTO tags VALUES ('own', 'red')",
                "INSERT INTO post_tags VALUES (101, 'OWN'), (102, 'own')",
                "INSERT INTO guests VALUES (100, 'Gus')",
                "INSERT INTO comments VALUES (100, 100, 100, 'first', NULL)");

        assertThat(evictedBy("UPDATE users SET name = 'Anne' WHERE id = 100")).containsExactly(100L, 101L);
        assertThat(evictedBy("UPDATE users SET seen = 1 WHERE id = 100")).isEmpty();
        assertThat(evictedBy("UPDATE tags SET colour = 'blue' WHERE name = 'own'"))
                .containsExactly(101L, 102L);
        assertThat(evictedBy("UPDATE comments SET post_id = 102 WHERE id = 100"))
                .containsExactly(100L, 102L);
        assertThat(evictedBy("UPDATE guests SET name = 'Gustav' WHERE id = 100"))
                .containsExactly(102L);
    }

    private List<Long> evictedBy(String write) {
        List<Long> ids = List.of(100L, 101L, 102L);
        gate.sync();
        ids.forEach(id -> rig.awaitSettled("posts", id));
        Patient.await("all are cached")
                .until(() -> pages.getAll(ids).size() == 3 && uncached(ids).isEmpty());
        rig.write(write);
        gate.sync();
        return uncached(ids);
    }

    private List<Long> uncached(List<Long> ids) {
        return ids.stream().filter(id -> pages.getIfPresent(id).isEmpty()).toList();
    }

    @Test
    void pastTheFanOutTheEntriesAreClearedAndTheBitsStay() {
        rig.database.execute(
                "INSERT INTO users (id, name) VALUES (200, 'Busy')",
                "INSERT INTO posts (id, author_id) SELECT 1000000 + seq, 200 FROM seq_0_to_50000");
        gate.sync();
        rig.awaitSettled("posts", 1_050_000);
        assertThat(pages.get(1_050_000L)).contains("1050000|Busy");

        rig.write("UPDATE users SET name = 'Idle' WHERE id = 200");

        assertThat(pages.fresh().get(1_050_000L)).contains("1050000|Idle");
        // A fresh read may load while the daemon is still looking the rows up.
        Patient.await("the entries are cleared").until(() -> rig.logs().contains("more than 50000 rows"));
        assertThat(rig.logs()).doesNotContain("not trusted");
        rig.write("DELETE FROM posts WHERE id >= 1000000");
    }

    @Test
    void aJoinedTableThatIsEmptiedOrAlteredLeavesNoOldPage() {
        rig.database.execute(
                "INSERT INTO posts (id) VALUES (300)",
                "INSERT INTO tags VALUES ('last', 'green')",
                "INSERT INTO post_tags VALUES (300, 'last')");
        assertThat(pages.fresh().get(300L)).contains("300|green");

        rig.database.execute(
                "ALTER TABLE post_tags ADD added TIMESTAMP NULL FIRST",
                "UPDATE tags SET colour = 'grey' WHERE name = 'last'");
        assertThat(pages.fresh().get(300L)).contains("300|grey");
        rig.database.execute("ALTER TABLE post_tags DROP added");
        gate.sync();
        rig.awaitSettled("posts", 300);
        pages.get(300L);
        rig.write("TRUNCATE post_tags");
        assertThat(pages.fresh().get(300L)).contains("300");
    }

    @Test
    void withNoGateAKeyThatHasNoRowIsLoadedAndCached() {
        assertThat(lists.get(400L)).contains("0 posts, 0 comments");
        Patient.await("it is cached")
                .until(() ->
                        lists.get(400L).isPresent() && lists.getIfPresent(400L).isPresent());

        rig.write("INSERT INTO posts (id, author_id) VALUES (400, 400)");

        assertThat(lists.fresh().get(400L)).contains("1 posts, 0 comments");
        assertThat(lists.stats().count(Event.REJECTION)).isZero();
        assertThat(rig.daemon().status("authors").path("rows").asLong()).isZero();
    }

    @Test
    void verifyPassesOverFiltersWithNoGate() {
        assertThat(rig.daemon().command("verify").awaitSuccess())
                .contains("posts: Redis has")
                .doesNotContain("authors");
    }

    @Test
    void anEmptyListDoesNotSayWhetherItsRowExists() {
        rig.write("INSERT INTO posts (id) VALUES (600)");
        GatedCache<Long, List<String>> comments = gate.cache("comments", Long.class, new ValueType<List<String>>() {})
                .filter("posts")
                .deadline(Patient.WAIT)
                .build(id -> Optional.of(List.of()));

        assertThatThrownBy(() -> comments.exists(600L)).hasMessageContaining("empty collection");
    }

    @Test
    void tuplesDoNotRunTogetherAndTheCommandsTakeThem() {
        rig.write("INSERT INTO posts (id, author_id, slug) VALUES (500, 51, '1a, b')");

        assertThat(bySlug.exists(new Address(51, "1Á, B"))).isTrue();
        assertThat(bySlug.mightExist(new Address(511, "a, b"))).isFalse();
        assertThat(rig.daemon().command("explain", "slugs", "51,\"1A, B\"").awaitSuccess())
                .contains("has a row with this key");
        rig.daemon().forceRebuild("slugs");
        assertThat(rig.daemon()
                        .command("verify", "slugs", "--detailed-exit-codes")
                        .awaitExit())
                .isZero();
        assertThat(bySlug.get(new Address(51, "1a, b"))).contains("500");
    }

    @Test
    void aKeyThatDoesNotFitTheColumnsIsAnErrorAndNeverAbsent() {
        record Swapped(String slug, long author) {}
        record Longer(long author, String slug, int page) {}
        for (Object key : List.of(new Swapped("home", 1), new Longer(1, "home", 1), 1L)) {
            assertThatThrownBy(() -> getBySlug(key.getClass(), key)).isInstanceOf(KeyTypeException.class);
        }
    }

    private <K> void getBySlug(Class<K> type, Object key) {
        gate.cache(type.getSimpleName(), type, String.class)
                .filter("slugs")
                .build(unused -> Optional.of("row"))
                .get(type.cast(key));
    }
}
