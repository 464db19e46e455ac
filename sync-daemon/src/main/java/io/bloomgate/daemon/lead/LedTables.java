package io.bloomgate.daemon.lead;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.format.Message;
import io.bloomgate.format.Tables;

/** The filter of {@link Tables} while this daemon leads. */
public final class LedTables {
    private final FollowedTables followed;
    private final Publisher publisher;
    private final Fences fences;

    @GuardedBy("this")
    private boolean closed;

    LedTables(FollowedTables followed, Publisher publisher, Fences fences) {
        this.followed = followed;
        this.publisher = publisher;
        this.fences = fences;
    }

    /** Call this between two binlog connections. */
    synchronized void takeLead() {
        if (!closed) {
            followed.lead(publisher);
        }
    }

    synchronized void close() {
        closed = true;
        followed.stopLeading();
        publisher.stop();
    }

    void onMessage(Message message) {
        if (message instanceof Message.Ask ask) {
            fences.ask(publisher, ask);
        }
    }

    /** Call this once a second. */
    void tick() {
        publisher.check();
    }

    public Publisher publisher() {
        return publisher;
    }
}
