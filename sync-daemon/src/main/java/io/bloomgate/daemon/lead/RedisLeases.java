package io.bloomgate.daemon.lead;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.source.connection.ServerStream;
import io.bloomgate.daemon.source.server.DatabaseIdentity;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link Leases} in Redis. Beside each lease, Redis records which database owns the filter. */
public final class RedisLeases implements Leases {
    private static final Duration LAPSE_POLL = Duration.ofMillis(250);

    private final RedisPort redis;
    private final List<FilterSpec> specs;
    private final DatabaseIdentity address;
    private final String id = UUID.randomUUID().toString();
    /** For each filter, the commit history that its last leader stored, if this daemon's server includes it. */
    private final Map<String, String> continued = new ConcurrentHashMap<>();

    private volatile String server;
    private boolean ownersChecked;
    private volatile ServerStream.Contact contact = ServerStream.Contact.CONNECTING;

    // Only the daemon's main thread uses these.
    private final Map<FilterSpec, CompletableFuture<Reply>> renewalsUnderWay = new HashMap<>();
    private final Map<FilterSpec, CompletableFuture<Reply>> lastRenewals = new LinkedHashMap<>();

    /**
     * {@code address} and {@code server} identify the database. One of them must match a filter's owner, unless no
     * daemon leads and the server {@linkplain DatabaseIdentity#continues continues} the owner's commit history.
     */
    public RedisLeases(RedisPort redis, List<FilterSpec> specs, DatabaseIdentity address, String server) {
        this.redis = redis;
        this.specs =
                specs.stream().sorted(Comparator.comparing(FilterSpec::filter)).toList();
        this.address = address;
        this.server = server;
    }

    public void setServer(String identity) {
        server = identity;
    }

    /** Throws a {@link Refusal} if a filter belongs to another database or column. */
    @Override
    public Outcome take(boolean alsoIfLapsed, ServerStream.Contact now) {
        if (!ownersChecked) {
            checkOwners();
        }
        contact = now;
        renewalsUnderWay.clear();
        lastRenewals.clear();
        // All daemons try the same filter first. Whichever gets it takes the rest.
        FilterSpec first = specs.get(0);
        Reply reply = lead(first, LENGTH, alsoIfLapsed).join();
        if (!isMine(first, reply)) {
            continued.clear();
            return reply.outcome().equals("lapsed") ? Outcome.LAPSED : Outcome.HELD;
        }
        Map<FilterSpec, CompletableFuture<Reply>> rest = new LinkedHashMap<>();
        specs.stream().skip(1).forEach(spec -> rest.put(spec, lead(spec, LENGTH, true)));
        boolean all = areMine(rest);
        continued.clear();
        return all ? Outcome.MINE : Outcome.HELD;
    }

    /** Does not wait, so that a shard which hangs does not delay the renewals on the others. */
    @Override
    public boolean renew(ServerStream.Contact now) {
        contact = now;
        for (FilterSpec spec : specs) {
            CompletableFuture<Reply> renewal = renewalsUnderWay.get(spec);
            if (renewal != null && renewal.isDone()) {
                lastRenewals.put(spec, renewal);
            }
        }
        boolean lost = lastRenewals.values().stream()
                .anyMatch(renewal -> !renewal.isCompletedExceptionally()
                        && !renewal.join().outcome().equals("mine"));
        if (lost) {
            lastRenewals.values().removeIf(CompletableFuture::isCompletedExceptionally);
        } else {
            specs.forEach(spec -> renewalsUnderWay.compute(
                    spec, (same, last) -> last == null || last.isDone() ? lead(spec, LENGTH, true) : last));
        }
        return areMine(lastRenewals);
    }

    /** Gives up all leases if one is another daemon's. */
    private boolean areMine(Map<FilterSpec, CompletableFuture<Reply>> replies) {
        for (Map.Entry<FilterSpec, CompletableFuture<Reply>> each : replies.entrySet()) {
            Reply reply = each.getValue().join();
            if (!reply.outcome().equals("mine")) {
                resign();
                return isMine(each.getKey(), reply);
            }
        }
        return true;
    }

    private boolean isMine(FilterSpec spec, Reply reply) {
        if (reply.outcome().equals("foreign")) {
            throw foreign(spec, reply);
        }
        return reply.outcome().equals("mine");
    }

    /**
     * Throws if any filter belongs to another database, and changes nothing. It runs before any lease is taken, so that
     * a daemon that is refused one filter does not become the owner of another.
     */
    public void checkOwners() {
        for (FilterSpec spec : specs) {
            checkOwner(spec);
        }
        ownersChecked = true;
    }

    private void checkOwner(FilterSpec spec) {
        // Wait for the lease of a leader that was just killed to lapse. If it does not, that leader is alive.
        long giveUpAt = System.nanoTime() + LENGTH.plusSeconds(1).toNanos();
        Reply reply = lead(spec, Duration.ZERO, false).join();
        while (reply.outcome().equals("foreign")) {
            String lineage = reply.text(3);
            if (System.nanoTime() - giveUpAt > 0 || !(continued.containsValue(lineage) || address.continues(lineage))) {
                throw foreign(spec, reply);
            }
            if (lineage.equals(continued.put(spec.filter(), lineage))) {
                Uninterruptibles.sleepUninterruptibly(LAPSE_POLL);
            }
            reply = lead(spec, Duration.ZERO, false).join();
        }
    }

    /** Fails unless this daemon holds the filter's lease at some moment after the call. */
    public CompletableFuture<?> confirm(FilterSpec spec) {
        return lead(spec, LENGTH, true).thenAccept(reply -> {
            if (!reply.outcome().equals("mine")) {
                throw new IllegalStateException("another daemon leads");
            }
        });
    }

    /** Lets a standby take over at once. If Redis fails, the leases lapse instead. */
    public void resign() {
        CompletableFuture.allOf(specs.stream()
                        .map(spec -> redis.run(new ScriptCall(Script.RESIGN)
                                .key(spec.layout().leader())
                                .arg(id)
                                .arg(LENGTH.toMillis())))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .join();
    }

    private CompletableFuture<Reply> lead(FilterSpec spec, Duration lease, boolean takeLapsed) {
        Layout layout = spec.layout();
        return redis.run(new ScriptCall(Script.LEAD)
                .key(layout.leader())
                .key(layout.owner())
                .arg(id)
                .arg(lease.toMillis())
                .arg(takeLapsed)
                .arg(address.text())
                .arg(server)
                .arg(spec.toString())
                .arg(spec.tables().get(0).schema().text())
                .arg(address.commitHistory())
                .arg(continued.getOrDefault(spec.filter(), ""))
                .arg(Ascii.toLowerCase(contact.name())));
    }

    private Refusal foreign(FilterSpec spec, Reply owner) {
        return new Refusal("In this Redis, the filter '" + spec.filter() + "' belongs to " + owner.text(2) + " at "
                + owner.text(1) + ". Give this one another name. If the table has moved, stop the old daemon and run"
                + " in Redis: DEL '" + spec.layout().owner() + "'"
                + (address.isLoopback()
                        ? " To have a sidecar's database recognised on every machine, give it a host name in the URL."
                        : ""));
    }
}
