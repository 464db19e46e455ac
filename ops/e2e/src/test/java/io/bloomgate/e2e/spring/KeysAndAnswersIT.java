package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** Methods with no {@code key}, and methods that throw for a missing row. Every cache is fresh. */
class KeysAndAnswersIT {
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final AtomicLong MISSING = new AtomicLong(1_000_000);
    private static final int FLOOD = 100;

    @AutoClose
    private static Rig rig;

    @AutoClose
    private static ConfigurableApplicationContext context;

    private static Pages pages;

    static class NotFound extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    @EnableCaching
    static class Pages {
        @Cacheable(cacheNames = "slugs", sync = true)
        public Optional<String> bySlug(int tenant, String slug) {
            return title("tenant = " + tenant + " AND slug = '" + slug + "'");
        }

        @Cacheable(cacheNames = "pages", sync = true)
        public Optional<String> page(long id, int page) {
            return title("id = " + id).map(title -> title + " " + page);
        }

        @Cacheable(cacheNames = "pages", sync = true, key = "{#id, #page.get()}")
        public Optional<String> pageOf(AtomicInteger page, long id) {
            return page(id, page.get());
        }

        @CacheEvict("pages")
        public void drop(long id) {}

        @Cacheable(cacheNames = "latest", sync = true)
        public Optional<String> latest() {
            return title("TRUE ORDER BY id DESC");
        }

        @Cacheable(cacheNames = "misfit", sync = true)
        public Optional<String> withNoKey() {
            return title("TRUE");
        }

        @Cacheable(cacheNames = "declared", sync = true)
        public String declared(long id) {
            return title("id = " + id).orElseThrow(NotFound::new);
        }

        @Cacheable(cacheNames = "undeclared", sync = true)
        public String undeclared(long id) {
            return declared(id);
        }

        @Cacheable(cacheNames = "nulls", sync = true)
        public String orNull(long id) {
            return title("id = " + id).orElse(null);
        }

        private static Optional<String> title(String condition) {
            RUNS.incrementAndGet();
            return rig.database.query("SELECT title FROM posts WHERE " + condition).stream()
                    .findFirst()
                    .map(row -> row.get("title"));
        }
    }

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.database.execute(
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, tenant INT, slug VARCHAR(20), title VARCHAR(20))",
                "INSERT INTO posts VALUES (1, 1, 'home', 'first'), (2, 2, 'home', 'second'), (3, 3, 'home', 'third')");
        rig.start(rig.daemonFor("posts")
                .filter("slugs", "posts", "tenant, slug")
                .set("bloomgate.filters.latest.table", "posts")
                .set("bloomgate.filters.latest.gate", "false"));
        List<String> properties = new ArrayList<>(List.of(
                "spring.data.redis.url=" + rig.redis().url(),
                "bloomgate.caches.declared.not-found-exception=" + NotFound.class.getName()));
        for (String cache : List.of("slugs", "pages", "latest", "misfit", "declared", "undeclared", "nulls")) {
            String filter = cache.matches("slugs|latest") ? cache : "posts";
            Stream.of("filter=" + filter, "deadline=2m", "fresh=true")
                    .forEach(setting -> properties.add("bloomgate.caches." + cache + "." + setting));
        }
        context = Application.start(List.of(Pages.class), properties.toArray(String[]::new));
        pages = context.getBean(Pages.class);
    }

    @Test
    void noTenantGetsAnothersPost() {
        awaitHits(() -> {
            assertThat(pages.bySlug(1, "home")).contains("first");
            assertThat(pages.bySlug(2, "home")).contains("second");
            assertThat(pages.bySlug(9, "home")).isEmpty();
        });
    }

    @Test
    void theArgumentsAfterTheColumnsTellEntriesApartAndAreEvictedTogether() {
        awaitHits(() -> assertThat(List.of(pages.page(3, 1), pages.page(3, 2), pages.pageOf(new AtomicInteger(3), 3)))
                .map(Optional::orElseThrow)
                .containsExactly("third 1", "third 2", "third 3"));
        int runs = RUNS.get();
        pages.drop(3);
        pages.page(3, 2);
        assertThat(RUNS).hasValue(runs + 1);

        rig.write("UPDATE posts SET title = 'edited' WHERE id = 3");
        assertThat(pages.page(3, 1)).contains("edited 1");
        assertThat(pages.page(3, 2)).contains("edited 2");
    }

    @Test
    void aMethodWithNoArgumentFitsOnlyAFilterWithNoColumn() {
        awaitHits(pages::latest);
        rig.write("INSERT INTO posts (id, title) VALUES (100, 'latest')");

        assertThat(pages.latest()).contains("latest");
        assertThatThrownBy(pages::withNoKey).isInstanceOf(KeyTypeException.class);
    }

    @Test
    void aRejectionThrowsTheDeclaredExceptionOrIsTheNullThatTheMethodGives() {
        assertThat(pages.declared(1)).isEqualTo("first");
        assertThat(runsOfAFlood(
                        id -> assertThatThrownBy(() -> pages.declared(id)).isInstanceOf(NotFound.class)))
                .isLessThan(FLOOD / 2);
        assertThat(runsOfAFlood(id -> assertThat(pages.orNull(id)).isNull())).isLessThan(FLOOD / 2);
    }

    @Test
    void aMethodThatThrowsWithoutSayingSoIsNeverAnsweredWithNull() {
        assertThat(runsOfAFlood(
                        id -> assertThatThrownBy(() -> pages.undeclared(id)).isInstanceOf(NotFound.class)))
                .isGreaterThanOrEqualTo(FLOOD);
    }

    private static int runsOfAFlood(LongConsumer call) {
        int before = RUNS.get();
        LongStream.generate(MISSING::incrementAndGet).limit(FLOOD).forEach(call);
        return RUNS.get() - before;
    }

    private static void awaitHits(Runnable calls) {
        Patient.await("the calls run no method").until(() -> {
            int before = RUNS.get();
            calls.run();
            return RUNS.get() == before;
        });
    }
}
