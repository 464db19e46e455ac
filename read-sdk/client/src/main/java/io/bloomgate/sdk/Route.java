package io.bloomgate.sdk;

import io.bloomgate.sdk.internal.cache.LoaderInvoker;

/** Which server a load must read. */
public enum Route {
    PRIMARY,
    /** Any of the replicas that the daemon's {@code bloomgate.replicas} lists. */
    REPLICA;

    /**
     * The route of the load that this thread is running, for a loader that {@linkplain CacheBuilder#routesByHint routes
     * by a hint}. Outside a loader it is {@link #PRIMARY}. An asynchronous loader must ask before it returns its stage.
     */
    public static Route current() {
        return LoaderInvoker.currentRoute();
    }
}
