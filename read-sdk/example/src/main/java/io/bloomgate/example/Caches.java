package io.bloomgate.example;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.ValueType;
import java.util.List;
import java.util.Optional;

/** Each cache names its filter in {@code filters.properties}, which says what evicts it. No code here does. */
record Caches(
        GatedCache<Long, Post> posts,
        GatedCache<Post.Address, Long> postIds,
        GatedCache<String, Long> userIds,
        GatedCache<String, List<Post.Headline>> lists) {
    /** Call it once for the life of the process. */
    static Caches on(Bloomgate gate, PostRepository posts, UserRepository users) {
        return new Caches(
                gate.cache("post-pages", Long.class, Post.class)
                        .filter("posts")
                        .keyPredicate(id -> id > 0)
                        .build(posts::findById),
                gate.cache("post-ids", Post.Address.class, Long.class)
                        .filter("slugs")
                        .build(posts::findIdAt),
                gate.cache("user-ids", String.class, Long.class).filter("users").build(users::findIdByName),
                gate.cache("post-lists", String.class, new ValueType<List<Post.Headline>>() {})
                        .filter("latest")
                        .build(list -> Optional.of(posts.latest())));
    }
}
