package io.bloomgate.sdk.internal.redis;

import io.bloomgate.format.Message;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A session's subscriptions. */
interface Subscriber {
    /** Hears each message, and a {@link Message.Forget} whenever a subscription begins. */
    interface Listener {
        void hear(byte[] channel, byte[] message);

        default void subscribed(byte[] channel) {
            hear(channel, new Message.Forget().encode());
        }
    }

    /**
     * Subscribes to new channels, and throws unless all are heard. Blocks, and is for the link's upkeep thread alone.
     */
    void check(Set<String> channels);

    CompletableFuture<?> close();
}
