package io.bloomgate.e2e.faults;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Rig;
import java.time.Duration;

/** The application that a {@link Drill} watches: a table of posts, a reader of it, and a view of its keys in Redis. */
final class Service {
    final Rig rig;
    final Posts posts;
    final Keyspace keyspace;
    final Bloomgate gate;
    final Reader reader;

    private final String url;

    Service(Rig rig) {
        this(rig, rig.redisDeployment().url());
    }

    /** The reader connects to {@code url}. Its waits are short, so that it gives up during a fault. */
    Service(Rig rig, String url) {
        this.rig = rig;
        this.url = url;
        posts = Posts.create(rig.database, "posts");
        keyspace = new Keyspace(rig.redisDeployment(), new Layout(posts.name()));
        gate = rig.connect(readerSettings(Duration.ofSeconds(1)));
        reader = new Reader(gate, posts);
    }

    Bloomgate.Builder defaultSettings() {
        return Bloomgate.builder(url);
    }

    Bloomgate.Builder readerSettings(Duration patience) {
        return defaultSettings().fenceWait(patience).redisTimeout(patience);
    }
}
