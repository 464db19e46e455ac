package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.Build;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a leader has left in one partition. A field that Redis lacks is empty.
 *
 * @param checkpoint null if there is none for this daemon's tables and columns
 * @param mayHaveOtherSettings true if a leader has claimed it, and left no checkpoint under this daemon's settings
 * @param build null unless the bits hold every key up to that checkpoint
 */
public record StoredPartition(
        int index,
        String stamp,
        @Nullable Checkpoints checkpoint,
        boolean mayHaveOtherSettings,
        String mode,
        String encodingId,
        String generation,
        String shape,
        @Nullable Build build) {

    public static CompletableFuture<StoredPartition> read(Storage storage, int index) {
        return storage.redis()
                .run(new ScriptCall(Script.OBSERVE).key(storage.layout().state(index)))
                .thenApply(reply -> {
                    Checkpoints checkpoint = storage.checkpoint(reply.text(2)).orElse(null);
                    return new StoredPartition(
                            index,
                            reply.text(1),
                            checkpoint,
                            !reply.text(1).startsWith(":") && !storage.isOfSameSettings(reply.text(2)),
                            reply.text(3),
                            reply.text(4),
                            generationIn(reply.text(5)),
                            reply.text(6),
                            checkpoint == null
                                    ? null
                                    : Build.parse(reply.text(7)).orElse(null));
                });
    }

    /** The state's field has a suffix while evictions are deferred, as {@code write.lua} explains. */
    static String generationIn(String field) {
        int suffix = field.indexOf('.');
        return suffix < 0 ? field : field.substring(0, suffix);
    }

    StoredPartition withoutCheckpoint() {
        return new StoredPartition(index, stamp, null, mayHaveOtherSettings, mode, encodingId, generation, shape, null);
    }

    public boolean isComplete() {
        return build != null;
    }

    /**
     * True if the leader has replaced this generation, or stopped trusting it. The leader may know more than the binlog
     * shows, such as an unlogged key. False for a partition that Redis has lost.
     */
    public boolean contradicts(Generation own) {
        return !generation.isEmpty() && !(isComplete() && generation.equals(Long.toHexString(own.id())));
    }
}
