package io.bloomgate.sdk;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.internal.memory.MemoryBackend;
import io.bloomgate.sdk.internal.memory.MemoryStore;
import io.bloomgate.sdk.internal.model.KeyEncoder;

/**
 * Stands in for Redis and the daemon in your unit tests. The caches on it are the real ones, so loaders, codecs,
 * deadlines and statistics behave as in production. It is thread-safe, opens no socket, and needs no closing.
 *
 * <pre>{@code
 * InMemoryBloomgate memory = new InMemoryBloomgate();
 * InMemoryBloomgate.Filter posts = memory.filter("posts");
 * try (Bloomgate gate = memory.connect()) {
 *     PostService service = new PostService(gate, repository);
 *     repository.save(new Post(42, "Hello"));
 *     posts.inserted(42L);
 *     assertTrue(service.find(42).isPresent());
 * }
 * }</pre>
 *
 * <p>So that tests are repeatable, it has no false positives, spot checks or lag, and always enforces. It knows no
 * column: keys are equal only if their bytes are, and no key type is refused. Nothing bounds its memory.
 */
public final class InMemoryBloomgate {
    private final MemoryStore store = new MemoryStore(System::nanoTime);

    /** Starts with no filters and no entries. */
    public InMemoryBloomgate() {}

    /** Like {@link Bloomgate#connect}. Each call plays another process, and the result must be closed. */
    public Bloomgate connect() {
        return builder().connect();
    }

    /** Like {@link #connect}, with settings. */
    public Bloomgate.Builder builder() {
        return new Bloomgate.Builder((timers, settings) -> new MemoryBackend(store, timers));
    }

    /**
     * The filter of this name, which from the first call on rejects every key that it has not been told of. Until then
     * its caches load every miss, as they do with no daemon.
     *
     * @throws IllegalArgumentException if the name is not one that a filter may have
     */
    public Filter filter(String name) {
        Layout layout = new Layout(name);
        store.keep(layout);
        return new Filter(store, layout);
    }

    /**
     * Tells a filter what the daemon would read in the binlog. Each call has taken effect in all caches when it
     * returns. A key is what the column holds, after any {@link CacheBuilder#keyMapper}, and has one of the types of
     * {@link Bloomgate#cache}; another type is refused with an {@link IllegalArgumentException}.
     */
    public static final class Filter {
        private final MemoryStore store;
        private final Layout layout;

        private Filter(MemoryStore store, Layout layout) {
            this.store = store;
            this.layout = layout;
        }

        /** A row with this key exists now. Its entries are evicted. */
        public void inserted(Object key) {
            store.touch(layout, hash(key), true);
        }

        /** The row was updated or deleted, so its entries are evicted. Like a real filter, this one forgets no key. */
        public void changed(Object key) {
            store.touch(layout, hash(key), false);
        }

        /** From now on the filter has a replica with no lag, so its caches' replica loaders are used. */
        public void listReplica() {
            store.listReplica(layout);
        }

        private static KeyHash hash(Object key) {
            return KeyHash.of(KeyEncoder.of(key.getClass()).encode(key));
        }
    }
}
