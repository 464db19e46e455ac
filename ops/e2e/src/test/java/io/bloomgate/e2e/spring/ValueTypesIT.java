package io.bloomgate.e2e.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Codec;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.SimpleDateFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/**
 * Four instances use the same cache names: two of an application's old build, one of its new build, whose cached class
 * has gained a field, and one of another service. The caches "rows" and "maps" are on a filter.
 */
public class ValueTypesIT {
    private static final AtomicInteger RUNS = new AtomicInteger();

    /** What the caches with no filter stand for. */
    private static final Map<Long, String> REMOTE = new ConcurrentHashMap<>();

    @AutoClose
    private static Rig rig;

    private static Instance old;
    private static Instance oldToo;
    private static Instance changed;
    private static Instance other;

    private record Instance(Service<?> service, CacheManager caches) {
        Cache cache(String name) {
            return caches.getCache(name);
        }
    }

    record Note(String text) {}

    /** Each build extends it, with its own class of values. */
    @EnableCaching
    public abstract static class Service<T> {
        public abstract T valueOf(String text);

        private T load(String text) {
            RUNS.incrementAndGet();
            return text == null ? null : valueOf(text);
        }

        @Cacheable("rows")
        public T row(long id) {
            return load(rig.database.query("SELECT title FROM posts WHERE id = " + id).stream()
                    .map(row -> row.get("title"))
                    .findFirst()
                    .orElse(null));
        }

        /** Its type does not show the class that has changed. */
        @Cacheable("maps")
        public Map<String, Object> map(long id) {
            return Map.of("data", row(id));
        }

        @Cacheable("remote")
        public T remote(long id) {
            return load(REMOTE.get(id));
        }

        @Cacheable("lists")
        public List<T> list(long id) {
            return Stream.ofNullable(load(REMOTE.get(id))).toList();
        }

        @CachePut(cacheNames = "remote", key = "#p0")
        public T put(long id, String text) {
            return valueOf(text);
        }

        @CacheEvict({"rows", "remote"})
        public void evict(long id) {}

        @CacheEvict(
                cacheNames = {"rows", "remote"},
                allEntries = true)
        public void clear() {}

        /** The default codec refuses it, and advises a codec. */
        @Cacheable("formats")
        public Object format(long id) {
            RUNS.incrementAndGet();
            return new SimpleDateFormat("yyyy", Locale.ROOT);
        }
    }

    static class Codecs {
        @Bean
        Codec<SimpleDateFormat> patterns() {
            return new Codec<>() {
                @Override
                public byte[] encode(SimpleDateFormat format) {
                    return format.toPattern().getBytes(UTF_8);
                }

                @Override
                public SimpleDateFormat decode(byte[] bytes) {
                    return new SimpleDateFormat(new String(bytes, UTF_8), Locale.ROOT);
                }
            };
        }
    }

    @BeforeAll
    static void start(@TempDir Path scratch) throws Exception {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 5);
        rig.start(rig.daemonFor("posts"));
        Path oldBuild = build(scratch, "Post", "String title", "text");
        // A near cache would hide that two instances replace each other's entries in Redis.
        old = run(oldBuild, "0");
        oldToo = run(oldBuild, "1MB");
        changed = run(build(scratch, "Post", "String title, int views", "text, 7"), "0");
        other = run(build(scratch, "Invoice", "String subject", "text"), "1MB");
    }

    private static Path build(Path scratch, String name, String components, String arguments) throws Exception {
        Path folder = Files.createTempDirectory(scratch, "build");
        Path source = Files.writeString(folder.resolve("Build.java"), """
                public class Build extends %1$s<Build.%2$s> {
                    public record %2$s(%3$s) {}

                    public %2$s valueOf(String text) {
                        return new %2$s(%4$s);
                    }
                }
                """.formatted(
                        Service.class.getCanonicalName(), name, components, arguments));
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString()))
                .isZero();
        return folder;
    }

    private static Instance run(Path build, String nearCacheSize) throws Exception {
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        URLClassLoader loader =
                rig.own(new URLClassLoader(new URL[] {build.toUri().toURL()}, usual));
        Stream<String> settings = Stream.of(
                "spring.data.redis.url=" + rig.redis().url(),
                "bloomgate.near-cache-size=" + nearCacheSize,
                "bloomgate.caches.rows.filter=posts",
                "bloomgate.caches.maps.filter=posts",
                "bloomgate.caches.formats.codec=patterns",
                "bloomgate.caches.typed.value-type=" + Note.class.getName());
        Stream<String> deadlines = Stream.of("rows", "maps", "remote", "lists", "formats", "typed")
                .map(cache -> "bloomgate.caches." + cache + ".deadline=2m");
        Thread.currentThread().setContextClassLoader(loader);
        try {
            ConfigurableApplicationContext context = rig.own(Application.start(
                    List.of(loader.loadClass("Build"), Codecs.class),
                    Stream.concat(settings, deadlines).toArray(String[]::new)));
            return new Instance(context.getBean(Service.class), context.getBean(CacheManager.class));
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    private static int runsOf(Runnable calls) {
        int before = RUNS.get();
        calls.run();
        return RUNS.get() - before;
    }

    private static Stream<Service<?>> services() {
        return Stream.of(old, changed, oldToo, other).map(Instance::service);
    }

    private static void assertAllRead(Function<Service<?>, Object> read, String text) {
        services().forEach(service -> assertThat(read.apply(service)).isEqualTo(service.valueOf(text)));
    }

    private static void awaitHits(Runnable reads) {
        Patient.await("the reads run no method")
                .untilAsserted(() -> assertThat(runsOf(reads)).isZero());
    }

    @Test
    void onAFilterEachTypeHasHitsAndTheDaemonEvictsThemAll() {
        awaitHits(() -> assertAllRead(service -> service.row(2), "seeded"));
        rig.write("UPDATE posts SET title = 'edited' WHERE id = 2");
        awaitHits(() -> assertAllRead(service -> service.row(2), "edited"));
    }

    @Test
    void onAFilterAnEvictionOrAClearByOneReachesAll() {
        rig.awaitSettled("posts", 4);
        for (Runnable eviction : List.<Runnable>of(() -> changed.service().evict(4), other.service()::clear)) {
            awaitHits(() -> assertAllRead(service -> service.row(4), "seeded"));
            assertThat(List.of(old, changed, oldToo, other))
                    .allMatch(each -> each.cache("rows").get(4L) != null);
            eviction.run();
            for (Instance each : List.of(old, changed, oldToo, other)) {
                Patient.await("the entry has gone")
                        .until(() -> each.cache("rows").get(4L) == null);
            }
        }
    }

    @Test
    void aChangeThatTheDeclaredTypeDoesNotShowCausesNoLoopEither() {
        awaitHits(() -> Stream.of(old.service(), changed.service(), oldToo.service())
                .forEach(service -> assertThat(service.map(6)).isEqualTo(Map.of("data", service.valueOf("seeded")))));
    }

    @Test
    void withNoFilterEachTypeLoadsOnceUntilAnyOneEvictsOrClears() {
        List<Runnable> evictions = List.of(() -> {}, () -> changed.service().evict(1), other.service()::clear);
        for (int round = 0; round < evictions.size(); round++) {
            String text = "round " + round;
            REMOTE.put(1L, text);
            evictions.get(round).run();
            Runnable reads = () -> assertAllRead(service -> service.remote(1), text);

            assertThat(runsOf(reads)).isEqualTo(3);
            assertThat(runsOf(reads)).isZero();
        }
    }

    @Test
    void aPutLeavesNoOtherTypeWithAnOlderValue() {
        REMOTE.put(2L, "first");
        assertAllRead(service -> service.remote(2), "first");
        for (Instance writer : List.of(changed, old, other)) {
            String text = "by " + writer.service().valueOf("");
            REMOTE.put(2L, text);
            writer.service().put(2, text);

            assertThat(runsOf(() -> assertAllRead(service -> service.remote(2), text)))
                    .isEqualTo(2);
        }
    }

    @Test
    void aOneTimeCodeOutlivesTheReadsOfOtherTypes() {
        old.service().put(3, "code");
        assertThat(changed.service().remote(3)).isNull();
        assertThat(other.service().remote(3)).isNull();

        Object code = oldToo.service().valueOf("code");
        assertThat(oldToo.service().remote(3)).isEqualTo(code);
        assertThat(oldToo.cache("remote").get(3L).get()).isEqualTo(code);
    }

    @Test
    void anotherServicesNullOrEmptyListIsNotThisOnes() {
        assertThat(other.service().remote(4)).isNull();
        assertThat(other.service().list(4)).isEmpty();
        REMOTE.put(4L, "mine");

        Object mine = old.service().valueOf("mine");
        assertThat(old.service().remote(4)).isEqualTo(mine);
        assertThat(old.service().list(4)).isEqualTo(List.of(mine));
    }

    @Test
    void theAdviceToGiveACodecWorks() {
        assertThat(runsOf(() -> services()
                        .forEach(service ->
                                assertThat(service.format(1)).isEqualTo(new SimpleDateFormat("yyyy", Locale.ROOT)))))
                .isEqualTo(1);
    }

    @Test
    void theAdviceToNameAnUnknownTypeWorks() {
        Note note = new Note("hello");
        old.cache("untyped").put(1, note);
        assertThat(changed.cache("untyped").get(1)).isNull();
        assertThat(changed.cache("untyped").get(1, Note.class)).isEqualTo(note);

        old.cache("typed").put(1, note);
        assertThat(changed.cache("typed").get(1).get()).isEqualTo(note);
    }
}
