package io.bloomgate.sdk.internal.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.KeyHash;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewRowGuesserTest {
    private final NewRowGuesser rows = new NewRowGuesser(List.of(KeyForm.INTEGER));

    /** As auto-increment goes up, and as Snowflake ids do at ten a second. */
    @ParameterizedTest
    @ValueSource(longs = {1, 100L << 22})
    void theNextKeysAreLikelyAndAFloodsAreNot(long step) {
        long highest = 1L << 50;
        for (long nth = 20; nth >= 0; nth--) {
            rows.sawRow(slot(highest - nth * step).key());
        }
        rows.sawRow(slot(7).key());

        assertThat(rows.isLikely(slot(highest + 3 * step))).isTrue();
        assertThat(new Random(1)
                        .longs(10_000, 0, 2 * highest)
                        .filter(key -> rows.isLikely(slot(key)))
                        .count())
                .isLessThan(5);
    }

    @Test
    void aRefusedKeyIsLikelyWhenItComesAgainUntilItHasBeenLoaded() {
        Slot slot = slot(42);
        assertThat(rows.isLikely(slot)).isFalse();

        rows.remember(slot, false);
        assertThat(rows.isLikely(slot)).isTrue();

        rows.remember(slot, true);
        rows.remember(slot, false);
        assertThat(rows.isLikely(slot)).isFalse();
    }

    private static Slot slot(long key) {
        byte[] bytes = IntegerKey.encode(key);
        return new Slot("posts", "", Key.of(bytes), "integer", KeyHash.of(bytes));
    }
}
