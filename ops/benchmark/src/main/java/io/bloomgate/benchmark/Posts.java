package io.bloomgate.benchmark;

import java.time.Duration;
import java.util.Optional;

/** Reads a post by its id: a cache, or what it loads from. */
interface Posts {
    Duration TTL = Duration.ofHours(1);

    /** A loader that does no I/O. */
    Posts COMPUTED = id -> Keys.exists(id) ? Optional.of(new Post(id, 0)) : Optional.empty();

    Optional<Post> get(long id) throws Exception;

    default boolean finds(long id) throws Exception {
        Optional<Post> post = get(id);
        return post.isPresent() && post.get().id() == id;
    }
}
