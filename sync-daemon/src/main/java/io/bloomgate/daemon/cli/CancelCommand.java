package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.operate.Commands;
import io.bloomgate.daemon.rebuild.Rebuilder;
import io.quarkus.runtime.configuration.DurationConverter;
import java.time.Duration;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

@Command(name = "cancel", description = "Ends the running and the waiting rebuild. The old generation serves on.")
final class CancelCommand extends PerFilterCommand<Rebuilder.Cancellation> {
    @Option(
            names = "--hold",
            paramLabel = "TIME",
            converter = Hold.class,
            description = "How long the daemon then begins no rebuild of its own accord: 15m unless set, 24h at most.")
    Duration hold = Commands.DEFAULT_HOLD;

    @Override
    Rebuilder.Cancellation runFor(AdminClient daemon, String name) {
        Rebuilder.Cancellation done = daemon.cancel(name, hold);
        Instant resumesAt = done.resumesAt();
        main.output()
                .line(
                        "%s: %s%s%s",
                        name,
                        done.cancelled() ? "cancelled" : "no rebuild to cancel",
                        done.serving()
                                ? done.cancelled() ? "; the old generation serves on" : ""
                                : "; the filter is NOT trusted, and shields nothing until it is rebuilt",
                        resumesAt == null
                                ? ""
                                : ". It needs a rebuild, which begins at " + Output.time(resumesAt)
                                        + ", or on force-rebuild");
        Instant heldUntil = done.heldUntil();
        if (done.cancelled() && resumesAt == null && heldUntil != null) {
            main.output().line("%s: the daemon begins no rebuild by itself before %s", name, Output.time(heldUntil));
        }
        return done;
    }

    /** A duration as the configuration writes one. */
    static final class Hold implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = text.matches("\\d{1,6}[smh]") ? DurationConverter.parseDuration(text) : null;
            if (time == null || time.compareTo(Commands.LONGEST_HOLD) > 0) {
                throw new TypeConversionException("write a time up to 24h, such as 90s, 15m or 2h");
            }
            return time;
        }
    }
}
