package io.bloomgate.daemon.config;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Something that only the operator can put right. The message says what it is and how, and is shown as it stands. */
public class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
        super(message);
    }

    /** Throws one refusal with a line for each problem, if there are any. */
    static void ifAny(Stream<String> problems) {
        String message = problems.distinct().sorted().collect(Collectors.joining("\n"));
        if (!message.isEmpty()) {
            throw new Refusal(message);
        }
    }
}
