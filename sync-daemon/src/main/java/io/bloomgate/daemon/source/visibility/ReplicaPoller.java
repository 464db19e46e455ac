package io.bloomgate.daemon.source.visibility;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls one replica for what it has applied. Each replica has its own thread, so one that hangs delays no other. */
public final class ReplicaPoller {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaPoller.class);
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

    private final DatabaseUrl url;
    private final PrimaryConnection primary;
    private final ReplicaVisibility replicas;
    private boolean isFailing;

    public ReplicaPoller(DatabaseUrl url, PrimaryConnection primary, ReplicaVisibility replicas) {
        this.url = url;
        this.primary = primary;
        this.replicas = replicas;
    }

    /** Runs until the thread is interrupted. */
    public void serve() throws InterruptedException {
        while (true) {
            try (ReplicaConnection replica = ReplicaConnection.connect(url, primary)) {
                while (true) {
                    replicas.onReport(url.address(), replica.applied());
                    if (isFailing) {
                        isFailing = false;
                        LOG.info("The replica at {} answers again.", url.address());
                    }
                    Thread.sleep(INTERVAL.toMillis());
                }
            } catch (SQLException | Refusal e) {
                String problem = "It cannot be asked (" + RootCause.of(e) + ").";
                replicas.failed(url.address(), problem);
                if (!isFailing) {
                    isFailing = true;
                    LOG.warn("All loads read the primary, because of the replica at {}. {}", url.address(), problem);
                }
            }
            Thread.sleep(RETRY_PAUSE.toMillis());
        }
    }
}
