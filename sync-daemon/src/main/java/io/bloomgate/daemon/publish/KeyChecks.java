package io.bloomgate.daemon.publish;

import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Gathers checks that Redis still has what the daemon left there, so that hundreds share a few commands. If one fails,
 * so do all that share its script, and each caller looks again in its own slower way. One thread uses it at a time.
 */
public final class KeyChecks {
    /** Keeps a script to about a millisecond. */
    private static final int KEYS_PER_SCRIPT = 1000;

    private final RedisPort redis;
    private final boolean sharesScripts;
    private final Duration life;
    private final List<String> strings = new ArrayList<>();
    private final List<String> values = new ArrayList<>();
    private final List<String> others = new ArrayList<>();
    private final List<String> states = new ArrayList<>();
    private CompletableFuture<Boolean> intact = new CompletableFuture<>();

    /**
     * @param sharesScripts false on a Cluster, where a script's keys must have one hash tag
     * @param life for how long a string that passes is to live from now; zero to leave that as it is
     */
    public KeyChecks(RedisPort redis, boolean sharesScripts, Duration life) {
        this.redis = redis;
        this.sharesScripts = sharesScripts;
        this.life = life;
    }

    /**
     * Has the next {@link #add} also require that this partition's state is a daemon's. That takes a command of its
     * own.
     */
    void requireClaimed(String state) {
        states.add(state);
    }

    /** Completes with true if the string has that value and the other keys exist, and with false if Redis fails. */
    public CompletableFuture<Boolean> add(String string, String value, List<String> existing) {
        strings.add(string);
        values.add(value);
        others.addAll(existing);
        CompletableFuture<Boolean> result = intact;
        if (!sharesScripts || strings.size() + others.size() >= KEYS_PER_SCRIPT) {
            send();
        }
        return result;
    }

    /** Call this after the last {@link #add}. */
    public void send() {
        if (strings.isEmpty()) {
            return;
        }
        ScriptCall call = new ScriptCall(Script.INTACT).arg(life.isZero() ? "" : Long.toString(life.toMillis()));
        strings.forEach(call::key);
        others.forEach(call::key);
        states.forEach(call::key);
        call.arg(states.size());
        values.forEach(call::arg);
        List.of(strings, values, others, states).forEach(List::clear);
        CompletableFuture<Boolean> result = intact;
        intact = new CompletableFuture<>();
        redis.run(call)
                .whenComplete((reply, failure) ->
                        result.complete(failure == null && reply.outcome().equals("ok")));
    }
}
