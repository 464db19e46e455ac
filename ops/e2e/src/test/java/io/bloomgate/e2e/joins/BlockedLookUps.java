package io.bloomgate.e2e.joins;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * A join's look-up that cannot run for a while. Items are joined to shops, and posts to users. Each shop or user has
 * the one item or post with its id.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BlockedLookUps {
    /** These filters have the same table and join. */
    static final List<String> ITEM_FILTERS = List.of("items", "items2", "items3");

    @AutoClose
    Rig rig;

    Bloomgate gate;
    GatedCache<Long, String> items;
    private GatedCache<Long, String> posts;

    abstract Flavour flavour();

    @BeforeAll
    void start() {
        rig = new Rig(flavour());
        createJoined("items", "shops");
        createJoined("posts", "users");
        DaemonProcess.Builder settings =
                rig.daemonFor("posts").set("bloomgate.filters.posts.joins", "users.id=posts.owner");
        ITEM_FILTERS.forEach(name -> settings.filter(name, "items", "id")
                .set("bloomgate.filters." + name + ".joins", "shops.id=items.owner"));
        rig.start(settings);
        gate = rig.connect(Patient.gate(rig.redis()));
        items = Patient.cache(gate, "items").filter("items").build(rig.titles("items_joined"));
        posts = Patient.cache(gate, "posts").filter("posts").build(rig.titles("posts_joined"));
    }

    private void createJoined(String table, String owners) {
        rig.createTable(owners, 2);
        rig.database.execute(
                "CREATE TABLE " + table + " (id BIGINT PRIMARY KEY, owner BIGINT, KEY (owner))",
                "INSERT INTO " + table + " VALUES (2, 2), (4, 4)",
                "CREATE VIEW %s_joined AS SELECT t.id, title FROM %<s t JOIN %s o ON o.id = owner"
                        .formatted(table, owners));
    }

    @Test
    void aLockedTableClearsNothingAndHoldsUpNoOtherFilter() throws Exception {
        whileItemsAreBlocked("locked", session -> session.execute("LOCK TABLES items WRITE"));
    }

    @Test
    void norDoesAnAlterThatWaitsBehindATransaction() throws Exception {
        FutureTask<Void> alter =
                new FutureTask<>(() -> rig.database.execute("ALTER TABLE items ADD extra INT FIRST"), null);
        whileItemsAreBlocked("altered", session -> {
            session.execute("BEGIN");
            session.execute("SELECT * FROM items");
            new Thread(alter).start();
            Patient.await("the ALTER waits")
                    .until(() ->
                            rig.database.query("SHOW PROCESSLIST").toString().contains("metadata lock"));
        });
        alter.get();
    }

    private interface Block {
        void begin(Statement session) throws SQLException;
    }

    private void whileItemsAreBlocked(String title, Block block) throws SQLException {
        int logged = rig.logs().length();
        try (Connection loads = rig.database.connect();
                Bloomgate impatient = Bloomgate.builder(rig.redis().url()).connect()) {
            GatedCache<Long, String> oftenChecked = impatient
                    .cache(title, Long.class, String.class)
                    .filter("items")
                    .maxStaleness(Duration.ofSeconds(1))
                    .deadline(Duration.ofSeconds(6))
                    .build(Rig.titles(loads, "items_joined"));
            cacheBoth(oftenChecked);
            cacheBoth(items);

            try (Connection blocker = rig.database.connect();
                    Statement session = blocker.createStatement()) {
                block.begin(session);
                rig.write("UPDATE shops SET title = '" + title + "' WHERE id = 2");
                Patient.await("the look-up has been blocked for a while")
                        .until(() -> rig.logs()
                                .substring(logged)
                                .matches("(?s).*filter 'items' (are waiting|were cleared).*"));

                rig.write("UPDATE users SET title = '" + title + "' WHERE id = 2");
                assertThat(posts.fresh().get(2L)).contains(title);
                assertThat(rig.logs().substring(logged)).doesNotContain("cleared", "'posts'");
                Patient.await("a value is served although it cannot be loaded again")
                        .pollInSameThread()
                        .until(() -> oftenChecked.get(4L).isPresent()
                                && oftenChecked.stats().count(Event.STALE_HIT) > 0);
            }
            assertThat(items.fresh().get(2L)).contains(title);
            assertThat(items.getIfPresent(4L)).isPresent();
            assertThat(rig.logs().substring(logged)).doesNotContain("cleared");
        }
    }

    void cacheBoth(GatedCache<Long, String> cache) {
        gate.sync();
        for (long id : List.of(2L, 4L)) {
            rig.awaitSettled("items", id);
            Patient.awaitNearHit(cache, id);
        }
    }
}
