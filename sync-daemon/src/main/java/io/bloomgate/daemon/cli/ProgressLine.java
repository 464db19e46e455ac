package io.bloomgate.daemon.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.operate.Status;
import java.io.Console;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Shows the progress of long work: as a bar that is redrawn on a terminal, and otherwise as a line a second. */
final class ProgressLine {
    private static final Duration REDRAW = Duration.ofMillis(250);
    private static final Duration NEXT_LINE = Duration.ofSeconds(1);
    private static final int BAR_WIDTH = 20;
    /** A line that wraps cannot be redrawn. */
    private static final int MAX_WIDTH = 79;

    private static final String ERASE = "\r\033[K";

    /** {@code done} is from 0 to 1, if the whole is known. */
    record State(String text, OptionalDouble done) {
        static State of(String text) {
            return new State(text, OptionalDouble.empty());
        }

        static State of(Status.Scan scan) {
            State rows = ofRows(scan.scanned(), scan.expected());
            return scan.yielding() ? new State(rows.text + ", pausing for a busy server", rows.done) : rows;
        }

        static State ofRows(long scanned, long expected) {
            if (scanned > expected) {
                return of(String.format(Locale.ROOT, "%,d rows scanned, more than expected", scanned));
            }
            return expected == 0
                    ? of("counting rows")
                    : new State(
                            String.format(Locale.ROOT, "%,d of %,d rows scanned", scanned, expected),
                            OptionalDouble.of(Math.min(1, (double) scanned / expected)));
        }
    }

    private ProgressLine() {}

    /** Returns when the work has ended, in whatever way. */
    static void show(Output output, String filter, CompletableFuture<?> work, Supplier<State> progress) {
        boolean bar = !output.json() && isTerminal();
        CountDownLatch ended = new CountDownLatch(1);
        work.whenComplete((result, failure) -> ended.countDown());
        try {
            // Poll even if nothing is shown, since that is how a hung daemon is noticed.
            while (!Uninterruptibles.awaitUninterruptibly(ended, bar ? REDRAW : NEXT_LINE)) {
                State state = progress.get();
                if (work.isDone()) {
                    return;
                }
                if (bar) {
                    String line = bar(state.done()) + filter + ": " + state.text();
                    System.out.print(ERASE + line.substring(0, Math.min(line.length(), MAX_WIDTH)));
                    System.out.flush();
                } else {
                    output.line("%s: %s", filter, state.text());
                }
            }
        } catch (Refusal lostTouch) {
            // The work's own answer says more, if there is one.
            if (!work.isDone()) {
                throw lostTouch;
            }
        } finally {
            if (bar) {
                System.out.print(ERASE);
                System.out.flush();
            }
        }
    }

    private static String bar(OptionalDouble done) {
        if (done.isEmpty()) {
            return "";
        }
        int filled = (int) (done.getAsDouble() * BAR_WIDTH);
        return String.format(Locale.ROOT, "[%s%s] %3d %% ", "#".repeat(filled), "-".repeat(BAR_WIDTH - filled), (int)
                (100 * done.getAsDouble()));
    }

    /** On Java 22 to 24 a pipe has a console too, and only {@code isTerminal} tells them apart. */
    @SuppressWarnings("SystemConsoleNull")
    private static boolean isTerminal() {
        Console console = System.console();
        if (console == null || "dumb".equals(System.getenv("TERM"))) {
            return false;
        }
        try {
            return Boolean.TRUE.equals(Console.class.getMethod("isTerminal").invoke(console));
        } catch (ReflectiveOperationException before22) {
            return true;
        }
    }
}
