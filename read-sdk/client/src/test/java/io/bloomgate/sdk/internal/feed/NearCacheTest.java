package io.bloomgate.sdk.internal.feed;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Each test reads before it changes anything, so that there is a shortcut which must end. */
class NearCacheTest {
    private static final Duration LIFE = Duration.ofSeconds(2);
    private static final Slot POST = slot("posts", "a");

    private final NearCache near = new NearCache(1 << 20);
    private final NearCache.Section section = near.new Section(0);

    @Test
    void anEvictionEndsAValueAndIsRememberedUntilTheNext() {
        putAndRead(POST);
        assertThat(section.wasEvicted(POST)).isFalse();

        section.evict(List.of(POST.hash()));
        assertThat(section.get(POST, 0)).isNull();
        assertThat(section.wasEvicted(POST)).isTrue();

        putAndRead(POST);
        assertThat(section.wasEvicted(POST)).isFalse();
    }

    @Test
    void anEvictionOfAKeyThatWasNotHeldTakesNoRoom() {
        section.evict(List.of(POST.hash()));

        assertThat(section.wasEvicted(POST)).isFalse();
    }

    @Test
    void aDropARemovalAndItsExpiryEachEndAValue() {
        putAndRead(POST);
        section.drop();
        assertThat(section.get(POST, 0)).isNull();

        putAndRead(POST);
        section.remove(POST);
        assertThat(section.get(POST, 0)).isNull();

        putAndRead(POST);
        assertThat(section.get(POST, LIFE.toNanos() - 1)).isNotNull();
        assertThat(section.get(POST, LIFE.toNanos())).isNull();
    }

    @Test
    void aRowsOtherCachesSpellingsAndFiltersGetTheirOwnValues() {
        putAndRead(POST);

        assertThat(section.get(slot("pages", "a"), 0)).isNull();
        assertThat(section.get(slot("posts", "A"), 0)).isNull();
        assertThat(near.new Section(0).get(POST, 0)).isNull();
    }

    @Test
    void noReadThatRacesWithAnEvictionBringsTheValueBack() {
        AtomicBoolean reads = new AtomicBoolean(true);
        CompletableFuture<?> racer = CompletableFuture.runAsync(() -> {
            while (reads.get()) {
                section.get(POST, 0);
            }
        });
        try {
            for (int round = 0; round < 100_000; round++) {
                put(POST);
                section.evict(List.of(POST.hash()));
                assertThat(section.get(POST, 0)).isNull();
            }
        } finally {
            reads.set(false);
            racer.join();
        }
    }

    private void putAndRead(Slot slot) {
        Value value = put(slot);
        assertThat(section.get(slot, 0)).extracting(KeyState.Hit::value).isSameAs(value);
    }

    private Value put(Slot slot) {
        Value value = Value.loaded(new byte[1], LIFE, 0, false);
        section.put(slot, new KeyState.Hit(value, Stamp.NONE, false, null), section.evictions(), 0, LIFE);
        return value;
    }

    /** All have one hash, as keys do that their column calls equal. */
    private static Slot slot(String cache, String key) {
        return new Slot(cache, "", Key.of(new byte[] {(byte) key.charAt(0)}), "", new KeyHash(1, 2));
    }
}
