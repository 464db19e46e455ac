package io.bloomgate.daemon.source.connection;

import com.google.common.base.Ticker;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.TablesSubscriber;
import io.bloomgate.daemon.source.server.BinlogFiles;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import io.bloomgate.daemon.threads.Job;
import io.bloomgate.daemon.threads.Pace;
import io.bloomgate.daemon.threads.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The streams of all servers. Each runs independently of the others, and a fence covers them all. */
public final class ChangeCapture implements AutoCloseable {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);

    /** Runs while no session is open, and so may move the filters' checkpoints. */
    public interface WhilePaused {
        void run(Predicate<Checkpoints> canReplay);
    }

    private final List<ServerStream> all;
    private final IntFunction<List<Subscriber>> subscribersOf;
    private final List<EndReader> endReaders = new ArrayList<>();
    private final ChangeClock clock = new ChangeClock(Ticker.systemTicker());
    private final BlockingQueue<WhilePaused> pausedTasks = new LinkedBlockingQueue<>();
    private final Workers workers = new Workers();
    private final Job restarts = workers.job(Duration.ZERO, this::runPausedTasks);

    /** {@code subscribersOf}: gives the filters' subscribers for a server's index. It is asked at each restart. */
    public ChangeCapture(
            List<Database> databases,
            IntFunction<List<Subscriber>> subscribersOf,
            IntFunction<TablesSubscriber> tablesOf,
            Settings settings,
            BinlogConnection.Opener opener) {
        this.subscribersOf = subscribersOf;
        List<TablePattern> unrelated =
                TablePattern.unrelated(settings, databases.get(0).url());
        all = IntStream.range(0, databases.size())
                .mapToObj(nth ->
                        new ServerStream(databases.get(nth), tablesOf.apply(nth), settings, unrelated, clock, opener))
                .toList();
        for (ServerStream stream : all) {
            workers.start(stream::follow);
            endReaders.add(new EndReader(stream, all.size() == 1 ? Runnable::run : workers.limitedTo(1)));
        }
    }

    /** Reads one server's binlog end on a thread of its own. Callers share a read that has yet to begin. */
    private static final class EndReader {
        private final ServerStream stream;
        private final Executor thread;

        @GuardedBy("this")
        private @Nullable CompletableFuture<BinlogPosition> next;

        EndReader(ServerStream stream, Executor thread) {
            this.stream = stream;
            this.thread = thread;
        }

        CompletableFuture<BinlogPosition> catchUp() {
            CompletableFuture<Void> begun = new CompletableFuture<>();
            CompletableFuture<BinlogPosition> own = begun.thenCompose(now -> stream.catchUp());
            synchronized (this) {
                if (next != null) {
                    return next;
                }
                next = own;
            }
            thread.execute(() -> {
                synchronized (this) {
                    next = null;
                }
                begun.complete(null);
            });
            return own;
        }
    }

    /** Reads all binlogs' ends in parallel, and completes when the filters have been given all changes up to those. */
    public CompletableFuture<List<BinlogPosition>> catchUp() {
        List<CompletableFuture<BinlogPosition>> ends =
                endReaders.stream().map(EndReader::catchUp).toList();
        CompletableFuture<List<BinlogPosition>> together = Replies.all(ends);
        // Fail as soon as one server fails, however long another takes.
        ends.forEach(end -> end.exceptionally(failure -> {
            together.completeExceptionally(failure);
            return null;
        }));
        return together;
    }

    /**
     * Ends the sessions, runs the task before the next ones open, and completes when it has run. No session opens
     * before the first call.
     */
    public CompletableFuture<Void> restart(WhilePaused task) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        pausedTasks.add(canReplay -> {
            task.run(canReplay);
            done.complete(null);
        });
        restarts.wake();
        return done;
    }

    private void runPausedTasks() throws InterruptedException {
        if (pausedTasks.isEmpty()) {
            return;
        }
        all.forEach(ServerStream::pause);
        for (ServerStream stream : all) {
            stream.awaitPaused();
        }
        List<WhilePaused> due = new ArrayList<>();
        List<Optional<BinlogFiles>> binlogs = List.of();
        while (binlogs.stream().noneMatch(Optional::isPresent)) {
            Thread.sleep(binlogs.isEmpty() ? 0 : RETRY_PAUSE.toMillis());
            // Take the tasks before listing the files, so that the list covers each checkpoint that a task has read.
            pausedTasks.drainTo(due);
            for (int nth = 0; nth < all.size(); nth++) {
                all.get(nth).setSubscribers(subscribersOf.apply(nth));
            }
            binlogs = all.stream().map(ServerStream::binlogs).toList();
        }
        Predicate<Checkpoints> canReplay = replayTest(binlogs);
        due.forEach(task -> task.run(canReplay));
        all.forEach(ServerStream::resume);
    }

    /** An unreachable server is assumed to have its binlog. Its stream checks that before any fence passes. */
    private static Predicate<Checkpoints> replayTest(List<Optional<BinlogFiles>> binlogs) {
        return from -> Streams.zip(
                        binlogs.stream(),
                        from.byServer().stream(),
                        (files, checkpoint) -> files.map(known -> known.canReplayFrom(checkpoint))
                                .orElse(true))
                .allMatch(Boolean::booleanValue);
    }

    public ChangeClock clock() {
        return clock;
    }

    public List<Pace> paces() {
        return Lists.transform(all, ServerStream::pace);
    }

    /** Why no fence would pass now, if none would. */
    public Optional<String> obstacle() {
        return all.stream().flatMap(stream -> stream.obstacle().stream()).findFirst();
    }

    /** Why a stream has failed, if one has. */
    public Optional<String> problem() {
        return all.stream().flatMap(stream -> stream.problem().stream()).findFirst();
    }

    /** The address of a server that cannot be followed at all, and why. */
    public Optional<Map.Entry<String, String>> outage() {
        return all.stream()
                .filter(stream -> stream.contact() == ServerStream.Contact.CUT_OFF)
                .flatMap(stream -> stream.obstacle().map(cause -> Map.entry(stream.address(), cause)).stream())
                .findFirst();
    }

    /** The lag of the slowest stream that is connected. */
    public Optional<Duration> lag() {
        return all.stream().flatMap(stream -> stream.lag().stream()).max(Comparator.naturalOrder());
    }

    public List<ReplicaVisibility.ReplicaStatus> replicas() {
        return all.stream().flatMap(stream -> stream.replicas().stream()).toList();
    }

    /** The server at the JDBC URL's address, which identifies the deployment's database. */
    public Optional<ServerInfo> firstServer() {
        return all.get(0).server();
    }

    /** The worst state among the servers' connections. */
    public ServerStream.Contact contact() {
        Set<ServerStream.Contact> each = all.stream().map(ServerStream::contact).collect(Collectors.toSet());
        return Stream.of(ServerStream.Contact.CUT_OFF, ServerStream.Contact.CONNECTING)
                .filter(each::contains)
                .findFirst()
                .orElse(ServerStream.Contact.STREAMING);
    }

    /** False once a bug has ended one of its threads. */
    public boolean isAlive() {
        return workers.areAlive();
    }

    @Override
    public void close() {
        workers.stop();
    }
}
