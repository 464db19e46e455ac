package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.OK;
import static io.bloomgate.daemon.operate.check.Finding.Level.PROBLEM;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.visibility.CommitStatus;
import io.bloomgate.daemon.source.visibility.PrimaryProgress;
import io.bloomgate.daemon.source.visibility.ReplicaConnection;
import io.bloomgate.daemon.source.visibility.ReplicaProgress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/** Measures how long a listed replica takes to have what the primary has now. */
final class ReplicaCheck {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);
    private static final Duration PAUSE = Duration.ofMillis(20);

    private ReplicaCheck() {}

    static Finding of(DatabaseUrl url, PrimaryConnection primary) {
        String subject = "replica " + url.address();
        try (ReplicaConnection replica = ReplicaConnection.connect(url, primary)) {
            ReplicaProgress applied = replica.applied();
            BinlogPosition end = primary.end();
            PrimaryProgress written = CommitStatus.of(primary).written(end);
            Optional<String> misfit = applied.whyNotACopy(written);
            if (misfit.isPresent()) {
                return PROBLEM.about(subject, "%s All loads would read the primary.", misfit.get());
            }
            if (applied.isPrimary()) {
                return OK.about(subject, "this is the primary itself, so it has no lag");
            }
            Stopwatch lag = Stopwatch.createStarted();
            while (!replica.applied().holds(written)) {
                if (lag.elapsed().compareTo(LONGEST_WAIT) > 0) {
                    return ADVICE.about(
                            subject,
                            "its lag is over %d s. Is it replicating from the primary? Keys whose changes it lacks are"
                                    + " loaded from the primary.",
                            LONGEST_WAIT.toSeconds());
                }
                Uninterruptibles.sleepUninterruptibly(PAUSE);
            }
            return OK.about(subject, "its lag is %d ms", lag.elapsed().toMillis());
        } catch (SQLException | Refusal e) {
            return PROBLEM.about(
                    subject, "It cannot be asked (%s). All loads would read the primary.", RootCause.of(e));
        }
    }
}
