package io.bloomgate.sdk.internal.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Script;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.model.CacheSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A cache whose reads have lately missed asks for the lease with no read before it. */
class ExpectedMissTest {
    private static final int MISSES = 8;

    private final ManualReader reader = new ManualReader();
    private final ReadPath cache = reader.core.newPath(
            new CacheSettings(
                    ManualReader.FILTER.prefix(),
                    "pages",
                    null,
                    List.of(KeyForm.INTEGER),
                    "",
                    Duration.ofMinutes(5),
                    ManualReader.DEADLINE,
                    Duration.ZERO,
                    ManualReader.MAX_STALENESS,
                    Set.of()),
            reader.stats,
            value -> true);

    @BeforeEach
    void missSeveralTimes() {
        for (int id = 0; id < MISSES; id++) {
            reader.await(get(id, "first"));
        }
        // From here on, a call that reads first does not end.
        reader.answer(Script.READ, CompletableFuture::new);
    }

    @Test
    void aMissTakesNoRead() {
        assertThat(get(MISSES, "new")).isCompletedWithValue(Optional.of("new"));
    }

    @Test
    void aHitIsStillGivenWithNoLoad() {
        assertThat(get(0, "second")).isCompletedWithValue(Optional.of("first"));
        assertThat(reader.stats.count(Event.LOAD)).isEqualTo(MISSES);
        assertThat(reader.stats.count(Event.REDIS_HIT)).isOne();
    }

    @Test
    void hitsBringTheReadBack() {
        get(0, "second");
        get(1, "second");

        assertThat(get(2, "second")).isNotDone();
    }

    private CompletableFuture<Optional<String>> get(long id, String row) {
        return reader.get(cache, id, route -> CompletableFuture.completedFuture(reader.row(row)));
    }
}
