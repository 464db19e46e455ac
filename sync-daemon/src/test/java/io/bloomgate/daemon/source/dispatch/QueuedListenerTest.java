package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.dispatch.DispatcherRig.key;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.name;
import static io.bloomgate.daemon.source.dispatch.DispatcherRig.posts;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What must hold while the dispatcher is ahead of the filter. */
class QueuedListenerTest {
    private final DispatcherRig rig = new DispatcherRig(posts("id"));

    @BeforeEach
    void lag() {
        rig.lags = true;
    }

    @Test
    void noFencePassesARowBeforeTheFilterHasItsKey() {
        rig.insert("posts", 1);
        BinlogPosition first = rig.here();
        rig.insert("posts", 2);

        applyUntilFencesPass(first);
        assertThat(rig.added).containsExactly(key(1));
        assertThat(rig.checkpoint).isEqualTo(first);

        applyUntilFencesPass(rig.here());
        assertThat(rig.added).containsExactly(key(1), key(2));
    }

    @Test
    void noFencePassesDdlBeforeTheFilterHasLostItsTrust() {
        rig.run("RENAME TABLE staged TO posts");

        applyUntilFencesPass(rig.here());
        assertThat(rig.distrust).isNotEmpty();
    }

    @Test
    void aFenceHurriesTheSinkOnceThatHasItsPosition() {
        rig.insert("posts", 1);
        assertThat(rig.hurries).isZero();
        CompletableFuture<Void> behind = rig.dispatcher.passing(rig.here());
        CompletableFuture<Void> ahead = rig.dispatcher.passing(
                new BinlogPosition(rig.here().file(), rig.here().offset() + 1));
        assertThat(rig.hurries).isOne();

        rig.insert("posts", 2);
        assertThat(rig.hurries).isEqualTo(2);
        assertThat(behind).isNotDone();

        rig.applyAll();
        assertThat(ahead).isCompleted();
    }

    @Test
    void anAnswerKeepsItsPlaceAmongTheEvents() throws InterruptedException {
        rig.insert("posts", 1);
        rig.dispatcher.answer(rig.subscription, () -> rig.subscription.changes().touched(ChangedKey.known(key(2))));
        rig.insert("posts", 3);
        assertThat(rig.evicted).isEmpty();

        rig.applyAll();
        assertThat(rig.evicted).containsExactly(key(1), key(2), key(3));
    }

    @Test
    void theRowsStraightAfterAFiltersCheckpointAreNotSkipped() {
        DispatcherRig late = DispatcherRig.beforeCheckpoint("likes", posts("id"));
        late.lags = true;
        late.insert("posts", 1);
        late.passCheckpoint();
        late.insert("posts", 2);

        late.applyAll();
        assertThat(late.added).containsExactly(key(2));
    }

    @Test
    void anInspectionKnowsOfTheTableThatItIsFor() {
        rig.run("RENAME TABLE staged TO posts_2");

        assertThat(rig.toInspect).isNotEmpty();
        assertThat(rig.seenTables).containsExactly(name("posts_2"));
    }

    @Test
    void aBrokenStreamEndsItsSessionOnlyAfterItsLastChange() {
        rig.insert("posts", 1);
        rig.dispatcher.onStreamFailed(new IOException("cut"));
        assertThat(rig.dispatcher.hasEnded()).isFalse();
        assertThat(rig.dispatcher.gotAnywhere()).isFalse();

        rig.applyAll();
        assertThat(rig.dispatcher.ended()).isCompletedExceptionally();
        assertThat(rig.fencesPass()).isEqualTo(rig.here());
        assertThat(rig.dispatcher.gotAnywhere()).isTrue();
    }

    private void applyUntilFencesPass(BinlogPosition position) {
        while (rig.fencesPass().isBefore(position)) {
            rig.applyOne();
        }
    }
}
