package io.bloomgate.benchmark;

import java.time.Duration;
import java.util.Optional;
import java.util.function.LongConsumer;

/** Reads a post by its id: a cache, or what it loads from. */
interface Posts {
    Duration TTL = Duration.ofHours(1);

    /** A loader that does no I/O. */
    Posts COMPUTED = id -> Keys.exists(id) ? Optional.of(new Post(id, 0)) : Optional.empty();

    Optional<Post> get(long id) throws Exception;

    /** What a writer must do after its commit. */
    default void evict(long id) {}

    default Posts evicting(LongConsumer eviction) {
        Posts reads = this;
        return new Posts() {
            @Override
            public Optional<Post> get(long id) throws Exception {
                return reads.get(id);
            }

            @Override
            public void evict(long id) {
                eviction.accept(id);
            }
        };
    }

    default boolean finds(long id) throws Exception {
        Optional<Post> post = get(id);
        return post.isPresent() && post.get().id() == id;
    }
}
