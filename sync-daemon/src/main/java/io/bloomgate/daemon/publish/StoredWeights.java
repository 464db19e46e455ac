package io.bloomgate.daemon.publish;

import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Weights;
import java.util.List;

/** Keeps a text column's weights in Redis, for readers that have not learned them yet. */
final class StoredWeights {
    private StoredWeights() {}

    /** Stores the weights again if Redis has lost them. After a failure, the next check retries. */
    static void check(Storage storage, KeyEncoding encoding) {
        List<Weights> all = encoding.weights();
        for (int nth = 0; nth < all.size(); nth++) {
            ScriptCall put = shareCall(storage, nth, all).arg(all.get(nth).packed());
            storage.redis().run(shareCall(storage, nth, all)).thenAccept(reply -> {
                if (reply.outcome().equals("missing")) {
                    storage.redis().run(put);
                }
            });
        }
    }

    static void put(Storage storage, KeyEncoding encoding) {
        List<Weights> all = encoding.weights();
        for (int nth = 0; nth < all.size(); nth++) {
            storage.redis().run(shareCall(storage, nth, all).arg(all.get(nth).packed()));
        }
    }

    private static ScriptCall shareCall(Storage storage, int nth, List<Weights> all) {
        return new ScriptCall(Script.SHARE)
                .key(storage.layout().weights(nth))
                .arg(all.get(nth).digest());
    }
}
