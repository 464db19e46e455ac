package io.bloomgate.daemon.publish;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ObjectionsTest {
    private final Objections objections = new Objections();

    @Test
    void aCacheIsDoubtedUntilEveryReaderHasWithdrawn() {
        hear("pages", 1, true);
        hear("pages", 2, true);
        hear("pages", 1, false);
        hear("titles", 2, false);
        assertThat(objections.doubtedCaches()).containsExactly("pages");

        hear("pages", 2, false);
        assertThat(objections.doubtedCaches()).isEmpty();
    }

    @Test
    void anObjectionOutlastsItsReaderByAMinute() {
        hear("pages", 1, true);
        tick(Objections.PATIENCE_TICKS);
        hear("pages", 1, true);
        tick(Objections.PATIENCE_TICKS);
        assertThat(objections.doubtedCaches()).containsExactly("pages");

        tick(1);
        assertThat(objections.doubtedCaches()).isEmpty();
    }

    @Test
    void keysAreLookedUpOnlyUntilOneExplainsTheDoubt() {
        assertThat(hear("pages", 1, true)).isTrue();
        assertThat(objections.noteKeyNotInTables("pages", "42")).isTrue();
        assertThat(objections.noteKeyNotInTables("pages", "43")).isFalse();

        assertThat(hear("pages", 2, true)).isFalse();
        assertThat(objections.keysNotInTables()).containsEntry("pages", Optional.of("42"));
    }

    @Test
    void cachesAreBounded() {
        IntStream.range(0, 2 * Objections.MAX_CACHES).forEach(nth -> hear("cache" + nth, 1, true));

        assertThat(objections.doubtedCaches()).hasSize(Objections.MAX_CACHES);
    }

    private boolean hear(String cache, long reader, boolean stands) {
        byte[] sent = new Message.Objection(7, reader, stands, cache, new byte[] {42}).encode();
        return objections.hear((Message.Objection) Message.decode(sent).orElseThrow());
    }

    private void tick(int times) {
        IntStream.range(0, times).forEach(nth -> objections.tick());
    }
}
