package io.bloomgate.e2e.upgrade;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.GatedCache;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.LongFunction;

/** Compiled against today's SDK, and also run on the release's. It may use only what both have. */
public final class SdkReader implements Reader {
    /** So that a busy machine causes no refusal. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** JSON would leave the field without a getter out, so a value that is not whole shows. */
    public static final class Post {
        public String title = "";
        private int length;

        static Post of(String title) {
            Post post = new Post();
            post.title = title;
            post.length = title.length();
            return post;
        }

        @Override
        public String toString() {
            return title + " of length " + length;
        }
    }

    private final Bloomgate gate;
    private final GatedCache<Long, String> titles;
    private final GatedCache<Long, Post> posts;

    public SdkReader(String redisUrl, String cache, String filter, LongFunction<Callable<Optional<String>>> query) {
        gate = Bloomgate.builder(redisUrl)
                .fenceWait(PATIENCE.dividedBy(4))
                .redisTimeout(PATIENCE)
                .connect();
        titles = gate.cache(cache, Long.class, String.class)
                .filter(filter)
                .deadline(PATIENCE)
                .build(id -> query.apply(id).call());
        posts = gate.cache(cache + "-posts", Long.class, Post.class)
                .filter(filter)
                .deadline(PATIENCE)
                .build(id -> query.apply(id).call().map(Post::of));
    }

    /** What {@link #post} gives for a row with this title. */
    static String postOf(String title) {
        return Post.of(title).toString();
    }

    @Override
    public Optional<String> post(long id) {
        return posts.get(id).map(Post::toString);
    }

    @Override
    public Optional<String> get(long id) {
        return titles.get(id);
    }

    @Override
    public boolean mightExist(long id) {
        return titles.mightExist(id);
    }

    @Override
    public long count(String event) {
        return titles.stats().count(CacheStats.Event.valueOf(event));
    }

    @Override
    public String sdkLocation() {
        return Bloomgate.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString();
    }

    @Override
    public void close() {
        gate.close();
    }
}
