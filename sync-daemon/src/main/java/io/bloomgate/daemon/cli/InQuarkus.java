package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.config.Refusal;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import jakarta.inject.Singleton;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a command once Quarkus has made the clients that the daemon uses, and ends the process with its exit code. */
@Singleton
class InQuarkus implements QuarkusApplication {
    /** Static, because Quarkus takes a class to run and not an instance. */
    private static volatile @Nullable Pending pending;

    private final Beans beans;

    interface Work {
        int run(Beans beans) throws InterruptedException;
    }

    private record Pending(Output output, Work work) {}

    InQuarkus(Beans beans) {
        this.beans = beans;
    }

    static void run(Output output, Work work) {
        pending = new Pending(output, work);
        Quarkus.run(InQuarkus.class);
    }

    /** Opens no HTTP port, since a running daemon may have it. */
    static void runBeside(Output output, Work work) {
        System.setProperty("quarkus.http.host-enabled", "false");
        System.setProperty("quarkus.log.console.stderr", "true");
        run(output, work);
    }

    @Override
    public int run(String... arguments) throws InterruptedException {
        Pending command = Objects.requireNonNull(pending);
        try {
            return command.work().run(beans);
        } catch (Refusal refusal) {
            return command.output().refused(refusal);
        }
    }
}
