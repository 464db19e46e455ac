package io.bloomgate.sdk.internal.value;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ImmutablesTest {
    record Author(String name, LocalDate born, Author mentor) {}

    record Page(long id, Author author) {}

    record Tagged(String title, List<String> tags) {}

    record Holder(Object anything) {}

    @Test
    void onlyWhatIsImmutableThroughAndThroughIsShared() {
        assertThat(List.of("text", 1L, new Page(1, new Author("Ann", LocalDate.EPOCH, null))))
                .allMatch(Immutables::include);
        assertThat(List.of(new byte[0], new Tagged("", List.of()), new Holder(""), new AtomicInteger()))
                .noneMatch(Immutables::include);
    }

    @Test
    void nearHitsShareAnImmutableValueAndCopyAnyOther() {
        InMemoryBloomgate memory = new InMemoryBloomgate();
        memory.filter("posts").inserted(1L);
        try (Bloomgate gate = memory.connect()) {
            GatedCache<Long, Page> pages = gate.cache("pages", Long.class, Page.class)
                    .filter("posts")
                    .build(id -> Optional.of(new Page(id, null)));
            GatedCache<Long, Tagged> tagged = gate.cache("tagged", Long.class, Tagged.class)
                    .filter("posts")
                    .build(id -> Optional.of(new Tagged("", List.of("a"))));
            for (GatedCache<Long, ?> cache : List.of(pages, tagged)) {
                while (cache.stats().count(CacheStats.Event.NEAR_HIT) == 0) {
                    cache.get(1L);
                }
            }

            assertThat(pages.get(1L).orElseThrow()).isSameAs(pages.get(1L).orElseThrow());
            tagged.get(1L).orElseThrow().tags().clear();
            assertThat(tagged.get(1L).orElseThrow().tags()).containsExactly("a");
        }
    }
}
