package io.bloomgate.daemon.lead;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Tables;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares this daemon's settings with those of the others, through digests that each leaves in Redis. */
public final class OtherDaemons {
    private static final Logger LOG = LoggerFactory.getLogger(OtherDaemons.class);

    /** How long a daemon's settings count after it has last written them. */
    private static final Duration REMEMBERED = Duration.ofSeconds(3);

    private final RedisPort redis;
    private final String key;
    private final String id = UUID.randomUUID().toString();
    private CompletableFuture<?> comparing = CompletableFuture.completedFuture(null);

    /** One {@code key=digest} for each setting. */
    private volatile Set<String> own = Set.of();

    private volatile Set<String> differing = Set.of();

    public OtherDaemons(RedisPort redis, String keyPrefix) {
        this.redis = redis;
        this.key = Tables.layout(keyPrefix).owner();
    }

    public void setOwn(Map<String, String> settings) {
        own = settings.entrySet().stream()
                .map(setting -> setting.getKey() + "=" + FollowedFilter.digest(setting.getValue()))
                .collect(Collectors.toSet());
    }

    /** Call this once a second. If Redis fails, the last result stands. */
    public void tick() {
        if (comparing.isDone()) {
            comparing = redis.run(new ScriptCall(Script.COMPARE)
                            .key(key)
                            .arg(id)
                            .arg(String.join(" ", own))
                            .arg(REMEMBERED.toMillis()))
                    .thenAccept(this::compare);
        }
    }

    private void compare(Reply others) {
        Set<String> keys = new TreeSet<>();
        for (int nth = 1; nth < others.parts().size(); nth++) {
            Sets.symmetricDifference(own, Set.copyOf(Splitter.on(' ').splitToList(others.text(nth))))
                    .forEach(setting -> keys.add(setting.replaceFirst("=.*", "")));
        }
        if (!keys.equals(differing)) {
            differing = keys;
            difference()
                    .ifPresentOrElse(
                            text -> LOG.warn("The daemons' settings differ. {}", text),
                            () -> LOG.info("No daemon has other settings any more."));
        }
    }

    /** Which settings differ, and what to do about it. */
    public Optional<String> difference() {
        return Optional.of(differing)
                .filter(keys -> !keys.isEmpty())
                .map(
                        keys -> "Another daemon differs from this one in " + String.join(", ", keys)
                                + ". Whichever leads applies its own. Give them the same file, and run on each: bloomgate reload");
    }
}
