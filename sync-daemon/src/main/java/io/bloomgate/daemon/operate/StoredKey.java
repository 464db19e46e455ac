package io.bloomgate.daemon.operate;

import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.rebuild.Rebuildable;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** What Redis holds for one key, at one stamp. */
public record StoredKey(Bits bits, Stamp stamp, List<Entry> entries) {
    private static final Shape ANY_SHAPE = new Shape(1, Long.SIZE, 1);
    private static final int PARTS_PER_ENTRY = 8;

    /** What the filter's bits say. */
    public enum Bits {
        PASSES,
        DENIED,
        UNKNOWN
    }

    /**
     * One entry.
     *
     * @param kind value, marker, lease, or void for one that is no longer served
     * @param ageMillis negative if it is unknown
     * @param id tells it from the key's other entries
     */
    public record Entry(
            String cache,
            String kind,
            long bytes,
            long millisLeft,
            long ageMillis,
            String label,
            String id,
            String digest) {
        private static final Pattern DEPENDENCIES = Pattern.compile("^(?:\\S+ ){4}[^ /]*/(\\S+)");

        boolean isValue() {
            return kind.equals("value");
        }

        /** The tables that it follows besides its filter's, for {@link TableTimes}. */
        Optional<String> dependencies() {
            return DEPENDENCIES.matcher(label).results().findFirst().map(found -> found.group(1));
        }
    }

    public static CompletableFuture<StoredKey> read(
            Rebuildable filter, KeyEncoding encoding, KeyHash key, int maxEntries) {
        Storage storage = filter.publisher().storage();
        Shape expected = filter.state().serving().map(Generation::shape).orElse(ANY_SHAPE);
        return examine(storage, encoding, key, maxEntries, expected)
                .thenCompose(reply -> reply.outcome().equals("reshaped")
                        ? examine(storage, encoding, key, maxEntries, Shape.parse(reply.text(1)))
                        : CompletableFuture.completedFuture(reply))
                .thenApply(StoredKey::of);
    }

    private static CompletableFuture<Reply> examine(
            Storage storage, KeyEncoding encoding, KeyHash key, int maxEntries, Shape shape) {
        return storage.redis()
                .run(new ScriptCall(Script.EXAMINE)
                        .key(storage.layout().state(key.partition()))
                        .key(storage.layout().segment(key.partition(), shape.segment(key)))
                        .key(storage.layout().row(key))
                        .arg(encoding.id())
                        .arg(shape.text())
                        .arg(maxEntries)
                        .bits(shape, key));
    }

    private static StoredKey of(Reply reply) {
        if (reply.outcome().equals("reshaped")) {
            return new StoredKey(Bits.UNKNOWN, Stamp.NONE, List.of());
        }
        List<Entry> entries = new ArrayList<>();
        for (int at = 3; at < reply.parts().size(); at += PARTS_PER_ENTRY) {
            entries.add(new Entry(
                    reply.text(at),
                    reply.text(at + 1),
                    Long.parseLong(reply.text(at + 2)),
                    Long.parseLong(reply.text(at + 3)),
                    Long.parseLong(reply.text(at + 4)),
                    reply.text(at + 5),
                    reply.text(at + 6),
                    reply.text(at + 7)));
        }
        return new StoredKey(
                Bits.valueOf(reply.outcome().toUpperCase(Locale.ROOT)),
                Stamp.parse(reply.text(1), reply.text(2)),
                entries);
    }
}
