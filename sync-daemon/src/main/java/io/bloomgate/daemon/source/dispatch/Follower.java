package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import java.util.Optional;

/** Something that one server's stream feeds, and that has its own place in the binlog. */
public interface Follower {
    /** Returns the position from which it needs the binlog. It is empty if the stream may start anywhere. */
    Optional<Checkpoint> checkpoint();

    /** Tells it that the binlog does not continue from its checkpoint, or may lack changes. */
    void loseCheckpoint(String reason);

    /** Tells it that the stream has ended. */
    void unsubscribe();

    /** Tells it up to which time changes are now visible. */
    void onVisible(VisibilityHorizon horizon);
}
