package io.bloomgate.sdk.internal.redis;

import io.bloomgate.format.Message;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A session's subscriptions. */
interface Subscriber {
    /** Receives each message. When a subscription begins it gets a {@link Message.Forget}, as some may be lost. */
    interface Listener {
        void hear(byte[] channel, byte[] message);

        default void subscribed(byte[] channel) {
            hear(channel, new Message.Forget().encode());
        }
    }

    /** Subscribes to new channels, and throws unless all work. It blocks, and only the maintenance thread calls it. */
    void check(Set<String> channels);

    CompletableFuture<?> close();
}
