package io.bloomgate.daemon.publish;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.format.Layout;
import java.util.List;
import org.junit.jupiter.api.Test;

class StorageTest {
    private static final Checkpoints PLACE = Checkpoints.of(new Checkpoint("db", new BinlogPosition("log.1", 4), 7));

    @Test
    void aCheckpointHoldsUnderOtherJoinsButNotUnderAnotherKey() {
        List<Storage> sameKey = List.of(storage("key", "key"), storage("key", "joins"), storage("key", "more"));
        for (Storage writer : sameKey) {
            sameKey.forEach(
                    reader -> assertThat(reader.checkpoint(writer.text(PLACE))).contains(PLACE));
            assertThat(storage("other", "others").checkpoint(writer.text(PLACE)))
                    .isEmpty();
        }
        // A claim keeps the entries only if the whole text is its own.
        assertThat(sameKey).map(storage -> storage.text(PLACE)).doesNotHaveDuplicates();
    }

    @Test
    void aCheckpointWithOneDigestOfAllSettingsStillOpens() {
        assertThat(storage("key", "joins").checkpoint("joins " + PLACE.text())).contains(PLACE);
    }

    @Test
    void onlyItsOwnCheckpointInEitherFormIsOfTheSameSettings() {
        Storage joined = storage("key", "joins");
        Storage plain = storage("key", "key");
        String oneDigest = "joins " + PLACE.text();
        List<String> stored = List.of(joined.text(PLACE), oneDigest, plain.text(PLACE), "", "-");

        assertThat(stored).filteredOn(joined::isOfSameSettings).containsExactly(joined.text(PLACE), oneDigest);
        assertThat(stored).filteredOn(plain::isOfSameSettings).containsExactly(plain.text(PLACE));
        assertThat(stored).noneMatch(storage("key", "more")::isOfSameSettings);
    }

    private static Storage storage(String keys, String settings) {
        return new Storage(null, new Layout("posts"), keys, settings, List.of(0));
    }
}
