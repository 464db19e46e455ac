package io.bloomgate.daemon.operate;

import io.bloomgate.daemon.Reloader;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;

/** Runs reloads, which block, off the thread that takes the request. */
@Singleton
public class ReloadRequests {
    private final CommandThreads threads = new CommandThreads(4, "Too many reloads are waiting. Try again.");
    private final Reloader reloader;

    ReloadRequests(Reloader reloader) {
        this.reloader = reloader;
    }

    public CompletableFuture<Reloader.Reloaded> reload() {
        return threads.start(reloader::reload);
    }
}
