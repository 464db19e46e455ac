package io.bloomgate.daemon.lead;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dispatch.ChangeListener;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class FollowedFilterTest {
    @Test
    void theStreamFollowsJoinsForAsLongAsThePublisherHearsOfCheckpoints() throws InterruptedException {
        FilterSpec spec = new FilterSpec(
                "bloomgate", "posts", List.of(), List.of(), List.of("id"), List.of(), List.of(), List.of(), true);
        // It asks neither a database nor Redis here.
        FollowedFilter filter = new FollowedFilter(spec, Collections.singletonList(null), null);
        filter.setLeader(new FollowedFilter.Leader() {});
        ChangeListener changes = filter.on(0).subscribe(new Checkpoint("a", new BinlogPosition("binlog.1", 4), 1));
        Thread resigning = new Thread(filter::stopLeading);

        // A busy stream holds this lock most of the time, and detaching the publisher waits for it.
        synchronized (filter.state()) {
            resigning.start();
            while (resigning.isAlive() && resigning.getState() != Thread.State.BLOCKED) {
                Thread.onSpinWait();
            }
            assertThat(changes.evicts()).isTrue();
        }

        resigning.join();
        assertThat(changes.evicts()).isFalse();
    }
}
