package io.bloomgate.daemon.filter;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Shape;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FilterStateTest {
    private static final KeyHash KEY = KeyHash.of(IntegerKey.encode(42));
    private static final long FILE_CREATED = 1_000;

    private final FilterState state = new FilterState(1);
    private final FilterState.Source source = state.source(0);
    private final Generation copy = generation(1);

    @BeforeEach
    void adopt() {
        state.adopt(copy, KeyEncoding.INTEGER.id(), Checkpoints.of(at(200)));
    }

    @Test
    void changesArePassedOverUntilTheSharedStreamComesToItsCheckpoint() {
        FilterState.Input stream = source.openInput(at(900));
        stream.reach(at(100));
        assertThat(stream.isLive()).isFalse();
        assertThat(source.checkpoint()).contains(at(200));

        assertThat(stream.reach(at(200))).isTrue();
        stream.touch(List.of(new ChangedKey(KEY, true, null)));
        stream.reach(at(300));

        assertThat(copy.mightContain(KEY)).isTrue();
        assertThat(source.checkpoint()).contains(at(300));
    }

    @Test
    void aCheckpointThatTheStreamNeverMeetsWasOfAnotherBinlog() {
        FilterState.Input stream = source.openInput(at(900));

        assertThat(stream.reach(at(210))).isFalse();
        assertThat(state.serving()).isEmpty();
    }

    @Test
    void soWasOneInAnOlderFileOfTheSameName() {
        FilterState.Input stream = source.openInput(at(900));

        assertThat(stream.reach(new Checkpoint("server", at(200).position(), FILE_CREATED + 1)))
                .isFalse();
        assertThat(state.serving()).isEmpty();
    }

    @Test
    void aStreamThatHasBeenReplacedMovesNothing() {
        FilterState.Input old = source.openInput(at(900));
        old.reach(at(200));
        state.replayFrom(Checkpoints.of(at(100)));

        old.reach(at(300));

        assertThat(old.isLive()).isFalse();
        assertThat(source.checkpoint()).contains(at(100));
    }

    @Test
    void bitsThatServeNeverSkipAheadToALaterCheckpoint() {
        state.replayFrom(Checkpoints.of(at(300)));
        assertThat(source.checkpoint()).contains(at(200));

        state.withdrawTrust();
        state.replayFrom(Checkpoints.of(at(300)));
        assertThat(source.checkpoint()).contains(at(300));
    }

    @Test
    void aCopyIsCatchingUpUntilTheEndThatItsFirstStreamSaw() {
        source.openInput(at(900));
        FilterState.Input second = source.openInput(at(2000));
        second.reach(at(200));
        assertThat(second.isCatchingUpACopy()).isTrue();

        second.reach(at(900));
        assertThat(second.isCatchingUpACopy()).isFalse();
    }

    @Test
    void aCopyIsKeptOnlyIfTheColumnIsStillEncodedAlike() {
        assertThat(source.accept(KeyEncoding.INTEGER)).isTrue();
        assertThat(state.serving()).contains(copy);

        assertThat(source.accept(KeyEncoding.VARBINARY)).isFalse();
        assertThat(state.serving()).isEmpty();
    }

    @Test
    void aScanThatBeganBeforeTrustWasWithdrawnIsNotPromoted() {
        Generation next = generation(2);
        state.beginBuilding(next);
        state.withdrawTrust();

        assertThat(state.promote(next)).isFalse();
    }

    @Test
    void aScanThatFindsTheOldBitsWrongGoesOn() {
        Generation next = generation(2);
        state.beginBuilding(next);
        state.distrustServing();
        state.abandon(generation(3));

        assertThat(state.promote(next)).isTrue();
    }

    @Test
    void theLossOfOneServersBinlogIsMendedByAScanOfThatServerAlone() {
        FilterState shards = new FilterState(2);
        shards.adopt(copy, KeyEncoding.INTEGER.id(), Checkpoints.of(at(200), at(200)));
        FilterState.Input healthy = shards.source(0).openInput(at(200));
        healthy.reach(at(200));

        shards.source(1).loseCheckpoint();
        healthy.touch(List.of(new ChangedKey(KEY, true, null)));

        assertThat(shards.serving()).isEmpty();
        FilterState.PartialRebuild mending = shards.beginPartialRebuild(2).orElseThrow();
        assertThat(mending.servers()).containsExactly(1);
        assertThat(mending.generation().mightContain(KEY)).isTrue();

        shards.source(0).withdrawTrust();
        assertThat(shards.promote(mending.generation())).isFalse();
        assertThat(shards.beginPartialRebuild(3)).isEmpty();
    }

    private static Generation generation(long id) {
        return new Generation(id, 100, new Shape(1, 1024, 3));
    }

    private static Checkpoint at(long offset) {
        return new Checkpoint("server", new BinlogPosition("binlog.000001", offset), FILE_CREATED);
    }
}
