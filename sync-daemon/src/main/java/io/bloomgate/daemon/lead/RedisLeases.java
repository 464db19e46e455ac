package io.bloomgate.daemon.lead;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.publish.KeyChecks;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.source.connection.ServerStream;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.DatabaseIdentity;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Tables;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@link Leases} in Redis. Beside each lease, Redis records which database owns the filter. */
public final class RedisLeases implements Leases {
    private static final Duration LAPSE_POLL = Duration.ofMillis(250);

    /**
     * A filter that has a lease, and what its owner must agree on.
     *
     * @param neighbours for the filter of {@link Tables}, the names of the configured ones; otherwise empty
     */
    private record Leased(Layout layout, String source, String schema, String neighbours) {
        static Leased of(FilterSpec spec) {
            return new Leased(
                    spec.layout(),
                    spec.toString(),
                    spec.tables().get(0).schema().text(),
                    "");
        }
    }

    private final RedisLink redis;
    private final String keyPrefix;
    private final String schema;
    private final DatabaseIdentity address;
    private final String id = UUID.randomUUID().toString();
    /** For each filter, the commit history that its last leader stored, if this daemon's server includes it. */
    private final Map<String, String> continued = new ConcurrentHashMap<>();

    private volatile List<Leased> filters;
    private volatile String server;
    private boolean ownersChecked;
    private volatile ServerStream.Contact contact = ServerStream.Contact.CONNECTING;

    /**
     * True if the leader may have other filters. This daemon then tries for the filter of tables first, which all have,
     * and does not keep taking the lease of one that a reload is about to give the leader.
     */
    private boolean mayDiffer;

    // The daemon's lock on its role guards these.
    private final Map<Leased, CompletableFuture<Reply>> renewalsUnderWay = new HashMap<>();
    private final Map<Leased, CompletableFuture<Reply>> lastRenewals = new LinkedHashMap<>();

    /** What this daemon had to say of itself and its server when it last ran {@code lead.lua} for each filter. */
    private final Map<Leased, List<?>> lastSaid = new HashMap<>();

    private final AtomicInteger resignations = new AtomicInteger();

    /**
     * The address of {@code first} and {@code server} identify the database. One of them must match a filter's owner,
     * unless no daemon leads and the server {@linkplain DatabaseIdentity#continues continues} the owner's commit
     * history.
     */
    public RedisLeases(RedisLink redis, String keyPrefix, List<FilterSpec> specs, Database first, String server) {
        this.redis = redis;
        this.keyPrefix = keyPrefix;
        this.schema = first.url().schema();
        this.address = first.identity();
        this.server = server;
        this.filters = leasesOf(specs);
    }

    private List<Leased> leasesOf(List<FilterSpec> specs) {
        Leased tables = new Leased(
                Tables.layout(keyPrefix),
                schema,
                "",
                specs.stream().map(FilterSpec::filter).sorted().collect(Collectors.joining(" ")));
        // The filter of tables is last, since a daemon of an earlier release does not know it.
        return Stream.concat(
                        specs.stream()
                                .sorted(Comparator.comparing(FilterSpec::filter))
                                .map(Leased::of),
                        Stream.of(tables))
                .toList();
    }

    /** The lease of a filter that is left out lapses. */
    public void setFilters(List<FilterSpec> specs) {
        filters = leasesOf(specs);
        mayDiffer = true;
        renewalsUnderWay.keySet().retainAll(filters);
        lastRenewals.keySet().retainAll(filters);
        lastSaid.keySet().retainAll(filters);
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
        lastSaid.clear();
        // All daemons try the same filter first. Whichever gets it takes the rest.
        Leased first = filters.get(mayDiffer ? filters.size() - 1 : 0);
        Reply reply = lead(first, LENGTH, alsoIfLapsed).join();
        if (!isMine(first, reply)) {
            continued.clear();
            return reply.outcome().equals("lapsed") ? Outcome.LAPSED : Outcome.HELD;
        }
        Map<Leased, CompletableFuture<Reply>> rest = new LinkedHashMap<>();
        filters.stream()
                .filter(filter -> !filter.equals(first))
                .forEach(filter -> rest.put(filter, lead(filter, LENGTH, true)));
        boolean all = areMine(rest);
        mayDiffer |= !all;
        continued.clear();
        return all ? Outcome.MINE : Outcome.HELD;
    }

    /** Does not wait, so that a shard which hangs does not delay the renewals on the others. */
    @Override
    public boolean renew(ServerStream.Contact now) {
        contact = now;
        for (Leased filter : filters) {
            CompletableFuture<Reply> renewal = renewalsUnderWay.get(filter);
            if (renewal != null && renewal.isDone()) {
                lastRenewals.put(filter, renewal);
            }
        }
        boolean lost = lastRenewals.values().stream()
                .anyMatch(renewal -> !renewal.isCompletedExceptionally()
                        && !renewal.join().outcome().equals("mine"));
        if (lost) {
            lastRenewals.values().removeIf(CompletableFuture::isCompletedExceptionally);
        } else {
            KeyChecks together = new KeyChecks(redis, true, LENGTH);
            filters.forEach(filter -> renewalsUnderWay.compute(
                    filter, (same, last) -> last == null || last.isDone() ? renew(filter, last, together) : last));
            together.send();
        }
        return areMine(lastRenewals);
    }

    /**
     * A lease with nothing new to record is only extended, which takes one command in place of five. That needs a
     * script for many filters, so not on a Cluster. Nor does it suit the filter of tables, whose owner
     * {@link OtherDaemons} can create empty.
     */
    private CompletableFuture<Reply> renew(Leased filter, @Nullable CompletableFuture<Reply> last, KeyChecks together) {
        Layout layout = filter.layout();
        List<?> said = List.of(server, address.commitHistory(), contact);
        if (!said.equals(lastSaid.put(filter, said))
                || last == null
                || last.isCompletedExceptionally()
                || redis.isCluster()
                || layout.filter().equals(Tables.FILTER)) {
            return lead(filter, LENGTH, true);
        }
        Reply mine = last.join();
        int resignationsBefore = resignations.get();
        return together.add(layout.leader(), id, List.of(layout.owner()))
                .thenCompose(isExtended -> isExtended || resignations.get() != resignationsBefore
                        ? CompletableFuture.completedFuture(mine)
                        : lead(filter, LENGTH, true));
    }

    /** Gives up all leases if one is another daemon's. */
    private boolean areMine(Map<Leased, CompletableFuture<Reply>> replies) {
        for (Map.Entry<Leased, CompletableFuture<Reply>> each : replies.entrySet()) {
            Reply reply = each.getValue().join();
            if (!reply.outcome().equals("mine")) {
                resign();
                return isMine(each.getKey(), reply);
            }
        }
        return true;
    }

    private boolean isMine(Leased filter, Reply reply) {
        if (reply.outcome().equals("foreign")) {
            throw foreign(filter, reply);
        }
        return reply.outcome().equals("mine");
    }

    /**
     * Throws if any filter belongs to another database, and changes nothing. It runs before any lease is taken, so that
     * a daemon that is refused one filter does not become the owner of another.
     */
    public void checkOwners() {
        filters.forEach(this::checkOwner);
        ownersChecked = true;
    }

    /** Like {@link #checkOwners()}, for the filters that a reload would bring. Any thread may call it. */
    public void checkOwners(List<FilterSpec> specs) {
        leasesOf(specs).forEach(this::checkOwner);
    }

    private void checkOwner(Leased filter) {
        // Wait for the lease of a leader that was just killed to lapse. If it does not, that leader is alive.
        long giveUpAt = System.nanoTime() + LENGTH.plusSeconds(1).toNanos();
        Reply reply = lead(filter, Duration.ZERO, false).join();
        while (reply.outcome().equals("foreign")) {
            String lineage = reply.text(3);
            if (System.nanoTime() - giveUpAt > 0 || !(continued.containsValue(lineage) || address.continues(lineage))) {
                throw foreign(filter, reply);
            }
            if (lineage.equals(continued.put(filter.layout().filter(), lineage))) {
                Uninterruptibles.sleepUninterruptibly(LAPSE_POLL);
            }
            reply = lead(filter, Duration.ZERO, false).join();
        }
    }

    /** Fails unless this daemon holds the filter's lease at some moment after the call. */
    public CompletableFuture<?> confirm(Layout layout) {
        Leased filter = filters.stream()
                .filter(each -> each.layout().equals(layout))
                .findFirst()
                .orElseThrow();
        return lead(filter, LENGTH, true).thenAccept(reply -> {
            if (!reply.outcome().equals("mine")) {
                throw new IllegalStateException("another daemon leads");
            }
        });
    }

    /** Lets a standby take over at once. If Redis fails, the leases lapse instead. */
    public void resign() {
        resignations.incrementAndGet();
        CompletableFuture.allOf(filters.stream()
                        .map(filter -> redis.run(new ScriptCall(Script.RESIGN)
                                .key(filter.layout().leader())
                                .arg(id)
                                .arg(LENGTH.toMillis())))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .join();
    }

    private CompletableFuture<Reply> lead(Leased filter, Duration lease, boolean takeLapsed) {
        Layout layout = filter.layout();
        return redis.run(new ScriptCall(Script.LEAD)
                .key(layout.leader())
                .key(layout.owner())
                .arg(id)
                .arg(lease.toMillis())
                .arg(takeLapsed)
                .arg(address.text())
                .arg(server)
                .arg(filter.source())
                .arg(filter.schema())
                .arg(address.commitHistory())
                .arg(continued.getOrDefault(filter.layout().filter(), ""))
                .arg(Ascii.toLowerCase(contact.name()))
                .arg(filter.neighbours()));
    }

    private Refusal foreign(Leased filter, Reply owner) {
        if (filter.layout().filter().equals(Tables.FILTER)) {
            return new Refusal("In this Redis, the key prefix '"
                    + filter.layout().prefix() + "' belongs to another deployment, whose database is at "
                    + owner.text(1) + ". Set bloomgate.key-prefix, for this daemon and its readers. If the database has"
                    + " moved, stop the old daemon and run in Redis: DEL '"
                    + filter.layout().owner() + "'");
        }
        return new Refusal("In this Redis, the filter '" + filter.layout().filter() + "' belongs to " + owner.text(2)
                + " at "
                + owner.text(1) + ". Give this one another name. If the table has moved, stop the old daemon and run"
                + " in Redis: DEL '" + filter.layout().owner() + "'"
                + (address.isLoopback()
                        ? " To have a sidecar's database recognised on every machine, give it a host name in the URL."
                        : ""));
    }
}
