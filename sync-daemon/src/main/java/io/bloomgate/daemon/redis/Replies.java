package io.bloomgate.daemon.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Waits for several requests without blocking. */
public final class Replies {
    private Replies() {}

    /** Their results, in their order. Fails if one does. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> each) {
        return CompletableFuture.allOf(each.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> each.stream().map(CompletableFuture::join).toList());
    }
}
