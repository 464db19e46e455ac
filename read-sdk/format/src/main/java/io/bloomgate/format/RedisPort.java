package io.bloomgate.format;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** All that the protocol needs of Redis. No method blocks or throws. */
public interface RedisPort {
    /** Completes within a time limit. After a failure the script may have run, or may yet run. */
    CompletableFuture<Reply> run(ScriptCall call);

    /** The message may be lost. */
    void publish(String channel, Message message);

    /** Replaces the channel's listener, which lasts across reconnections and must not block. */
    void listen(String channel, Consumer<Message> listener);
}
