package io.bloomgate.daemon;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Reloadable;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.Schedule;
import io.bloomgate.daemon.lead.Following;
import io.bloomgate.daemon.lead.LeaderRole;
import io.bloomgate.daemon.lead.Leadership;
import io.bloomgate.daemon.lead.OtherDaemons;
import io.bloomgate.daemon.lead.RedisLeases;
import io.bloomgate.daemon.lead.Role;
import io.bloomgate.daemon.lead.Standby;
import io.bloomgate.daemon.redis.RedisErrors;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.scheduler.Scheduler;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks the database, then leads or stands by until it is stopped. It waits for a server that is down. */
@Singleton
public class Daemon {
    /** Fired by {@code run}, and by no other command. An observer may throw a {@link Refusal}. */
    public record Starting() {}

    /** What a daemon has from the end of its start on. */
    record Parts(Following following, RedisLeases leases, OtherDaemons others) {}

    private static final Logger LOG = LoggerFactory.getLogger(Daemon.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int STOP_SECONDS = 5;

    private final Deployment deployment;
    private final List<Database> databases;
    private final Schedule schedule;
    private final Scheduler scheduler;
    private final Event<Starting> starting;
    private final CountDownLatch stopping = new CountDownLatch(1);
    private final ReentrantLock serving = new ReentrantLock();

    /** Keeps a reload from running amid a change of role, or a tick. */
    private final ReentrantLock roleLock = new ReentrantLock(true);

    private volatile Reloadable running;
    private volatile @Nullable Parts parts;
    /** Null while the daemon starts. */
    private volatile @Nullable Role role;

    private volatile @Nullable String problem;

    Daemon(Deployment deployment, Scheduler scheduler, Event<Starting> starting) {
        this.deployment = deployment;
        this.databases = deployment.databases;
        this.running = Reloadable.of(
                deployment.settings,
                deployment.settings.keyPrefix(),
                databases.get(0).url());
        this.schedule = new Schedule(deployment.settings.rebuildCron());
        this.scheduler = scheduler;
        this.starting = starting;
    }

    /**
     * Returns when the daemon has been told to stop.
     *
     * @throws Refusal if it cannot start, before it has changed anything in Redis
     */
    public void run() throws InterruptedException {
        starting.fire(new Starting());
        serving.lock();
        try {
            ServerInfo server = awaitDatabase();
            if (server != null) {
                scheduler
                        .newJob("rebuild")
                        .setCron(schedule.quartz())
                        .setTask(due -> rebuildAll())
                        .schedule();
                try (RedisLink redis = deployment.connectToRedis();
                        Following following = new Following(databases, redis, deployment.settings)) {
                    String prefix = deployment.settings.keyPrefix();
                    RedisLeases leases =
                            new RedisLeases(redis, prefix, running.specs(), databases.get(0), server.identity());
                    OtherDaemons others = new OtherDaemons(redis, prefix);
                    following.configure(running);
                    others.setOwn(running.toCompare(deployment.settings));
                    parts = new Parts(following, leases, others);
                    serve(redis, following, leases, others);
                }
            }
        } finally {
            serving.unlock();
        }
    }

    /** Null if the daemon is to stop. */
    private @Nullable ServerInfo awaitDatabase() throws InterruptedException {
        do {
            try {
                return StartCheck.run(databases, running.specs());
            } catch (StartCheck.NotYet e) {
                setProblem(e.getMessage());
            }
        } while (pause(TICK));
        return null;
    }

    private void serve(RedisLink redis, Following following, RedisLeases leases, OtherDaemons others)
            throws InterruptedException {
        Leadership leadership = new Leadership(leases, Ticker.systemTicker());
        long nextTick = System.nanoTime();
        try {
            do {
                checkState(following.isAlive(), "A bug has ended the stream's thread.");
                following.captures().firstServer().ifPresent(server -> leases.setServer(server.identity()));
                roleLock.lock();
                try {
                    contend(redis, following, leases, leadership);
                    Role current = role;
                    if (current != null && System.nanoTime() - nextTick >= 0) {
                        nextTick = Math.max(nextTick + TICK.toNanos(), System.nanoTime());
                        current.tick();
                        others.tick();
                    }
                } finally {
                    roleLock.unlock();
                }
            } while (pause(leadership.interval()));
        } finally {
            roleLock.lock();
            try {
                endRole();
                role = null;
                leases.resign();
            } finally {
                roleLock.unlock();
            }
        }
    }

    /** Puts settings into effect that were prepared for this role, and throws a {@link Refusal} if that has ended. */
    void apply(Reloadable next, Role expected) {
        Parts own = parts().orElseThrow();
        roleLock.lock();
        try {
            if (!expected.equals(role) || (role instanceof LeaderRole leader && !leader.hasTakenOver())) {
                throw new Refusal("This daemon is taking over, or has just changed its role. Try again.");
            }
            if (expected instanceof LeaderRole leader) {
                leader.reload(next);
            } else {
                endRole();
                own.leases().setFilters(next.specs());
                own.following().configure(next);
                role = new Standby(own.following());
            }
            running = next;
            own.others().setOwn(next.toCompare(deployment.settings));
        } finally {
            roleLock.unlock();
        }
    }

    private void contend(RedisLink redis, Following following, RedisLeases leases, Leadership leadership)
            throws InterruptedException {
        try {
            if (!leadership.contend(following.captures().contact())) {
                standBy(following);
            } else if (!(role instanceof LeaderRole leader && leader.isAlive())) {
                endRole();
                LOG.info(
                        "Leading for {}.",
                        running.filters().isEmpty() ? "all tables, with no filter" : running.specs());
                role = new LeaderRole(deployment.settings, following, redis, leases);
            }
            setProblem(null);
        } catch (Refusal foreign) {
            if (role == null) {
                throw foreign;
            }
            // Stand by and retry: the leader may only have seen a failover that this daemon's stream has yet to meet.
            leadership.standDown();
            standBy(following);
            setProblem(foreign.getMessage());
            pause(TICK);
        } catch (CompletionException e) {
            // A leader stays one, and repairs Redis from memory when it is back.
            String cause = RootCause.of(e);
            if (role == null) {
                refuseIfMisconfigured(cause);
            }
            setProblem(RedisErrors.explain(cause));
        }
    }

    private void refuseIfMisconfigured(String redisError) {
        if (RedisErrors.isRefusal(redisError)) {
            throw new Refusal(RedisErrors.explain(redisError));
        }
        if (redisError.startsWith("MOVED") && !deployment.expectsCluster()) {
            throw new Refusal("This Redis is a node of a Cluster. Set quarkus.redis.client-type=cluster.");
        }
    }

    private void standBy(Following following) {
        if (!(role instanceof Standby)) {
            LOG.info("Standing by: another daemon leads.");
            endRole();
            role = new Standby(following);
        }
    }

    private void endRole() {
        role().ifPresent(Role::close);
    }

    private void setProblem(@Nullable String text) {
        if (text != null && !Objects.equals(text, problem)) {
            LOG.warn("{} (trying again)", text);
        }
        problem = text;
    }

    /** Returns false if the daemon is to stop. */
    private boolean pause(Duration time) throws InterruptedException {
        return !stopping.await(time.toMillis(), TimeUnit.MILLISECONDS);
    }

    void onShutdown(@Observes ShutdownEvent event) throws InterruptedException {
        stopping.countDown();
        if (serving.tryLock(STOP_SECONDS, TimeUnit.SECONDS)) {
            serving.unlock();
        } else {
            LOG.warn("Stopping without having resigned. A standby takes over when the lease lapses.");
        }
    }

    private void rebuildAll() {
        if (role instanceof LeaderRole leader) {
            leader.filters().stream().filter(filter -> filter.spec().gate()).forEach(filter -> {
                filter.state().requireFullRebuild();
                filter.rebuilder().request("schedule");
            });
        }
    }

    /** Throws a {@link Refusal} unless this daemon leads. */
    public LeaderRole leading() {
        Role current = role;
        if (current instanceof LeaderRole leader) {
            return leader;
        }
        throw new Refusal(
                current == null
                        ? "This daemon has not started yet. " + problem().orElse("")
                        : "This daemon stands by. Run the command on the leader, whose status says that it leads.");
    }

    /** The filters and replicas of the start, or of the last reload. */
    public Reloadable running() {
        return running;
    }

    Optional<Parts> parts() {
        return Optional.ofNullable(parts);
    }

    /** In which settings another daemon differs from this one, if one does. */
    public Optional<String> differenceFromOthers() {
        return parts().flatMap(own -> own.others().difference());
    }

    /** Empty while the daemon starts. */
    public Optional<Role> role() {
        return Optional.ofNullable(role);
    }

    /** What is wrong with Redis, or keeps the daemon from starting. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }
}
