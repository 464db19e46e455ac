package io.bloomgate.sdk.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.hash.Hashing;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Asks the daemon what each shape of statement reads, and keeps its replies until DDL or a new leader outdates them.
 */
public final class Readings {
    /** A shape that has not been used for an hour no longer counts. */
    static final int MAX_SHAPES = 10_000;

    private static final long MAX_CHARS_OF_STATEMENTS = 2 << 20;
    private static final long ASK_AGAIN_NANOS = Duration.ofSeconds(1).toNanos();
    private static final Reading UNANSWERED = everyTable("");

    private record Asked(CompletableFuture<Reading> reply, long at) {}

    private final Feed feed;
    private final Timers timers;
    private final TableChanges changes;

    private final Cache<String, Optional<StatementShape>> shapes = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_CHARS_OF_STATEMENTS)
            .weigher((String sql, Optional<StatementShape> shape) -> sql.length())
            .build();

    /** By the question's id, which is a hash of all else in it. */
    private final Cache<Long, Asked> asked;

    private volatile long epochOfReplies;
    private volatile long timeOfReplies;

    /** Once a reply has been too late, no load waits for one until the daemon has replied again. */
    private volatile boolean isSilent;

    public Readings(Feed feed, Timers timers, TableChanges changes) {
        this.feed = feed;
        this.timers = timers;
        this.changes = changes;
        this.asked = Caffeine.newBuilder()
                .executor(Runnable::run)
                .ticker(timers::nanos)
                .expireAfterAccess(Duration.ofHours(1))
                .build();
        feed.on(Reading.class, this::onReply);
    }

    static Reading everyTable(String why) {
        return Reading.unknown(0, Reading.Scope.EVERY_TABLE, why);
    }

    Optional<StatementShape> shapeOf(String sql) {
        return shapes.get(sql, StatementShape::of);
    }

    /** Takes the parts of a {@link Question}. It never fails: with no reply in time, every table counts. */
    CompletableFuture<Reading> of(String server, String schema, String filter, String shape, Duration limit) {
        boolean isCutOff = changes.isCutOff();
        TableChanges.View view = changes.view();
        long epoch = view.stamp().epoch();
        long since = view.lastRedefinition();
        if (epoch == 0 || isCutOff) {
            return completedFuture(UNANSWERED);
        }
        if (epoch != epochOfReplies || since != timeOfReplies) {
            // This only makes room. A reply from before has another id, and could not be found again.
            epochOfReplies = epoch;
            timeOfReplies = since;
            asked.invalidateAll();
        }
        long id = Hashing.farmHashFingerprint64()
                .hashString(String.join("\0", epoch + " " + since, server, schema, filter, shape), UTF_8)
                .asLong();
        Asked known = asked.getIfPresent(id);
        if (known == null && asked.estimatedSize() >= MAX_SHAPES) {
            return completedFuture(everyTable("A process has run over " + MAX_SHAPES + " shapes of statement."));
        }
        long now = timers.nanos();
        if (known == null || (!known.reply().isDone() && now - known.at() > ASK_AGAIN_NANOS)) {
            known = asked.asMap()
                    .merge(id, new Asked(new CompletableFuture<>(), now), (old, next) -> new Asked(old.reply(), now));
            feed.tellDaemon(new Question(id, epoch, since, server, schema, filter, shape));
        }
        return known.reply().isDone() ? known.reply() : within(limit, known.reply());
    }

    private CompletableFuture<Reading> within(Duration limit, CompletableFuture<Reading> reply) {
        if (isSilent) {
            return completedFuture(UNANSWERED);
        }
        CompletableFuture<Reading> limited = reply.copy();
        timers.unlessDone(limited, timers.nanos() + limit.toNanos(), () -> {
            isSilent = true;
            limited.complete(UNANSWERED);
        });
        return limited;
    }

    private void onReply(Reading reading) {
        Asked own = asked.getIfPresent(reading.id());
        if (own != null) {
            isSilent = false;
            own.reply().complete(reading);
        }
    }
}
