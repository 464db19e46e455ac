package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.errorprone.annotations.FormatMethod;
import io.bloomgate.daemon.config.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** How a command reports: in lines for a person, or in one JSON object, which is then all that standard output gets. */
record Output(boolean json, boolean detailedExitCodes) {
    static final ObjectMapper JSON = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            // The daemon may be newer than the command.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            // ASCII is safe under any locale's charset.
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build();

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss z", Locale.ROOT).withZone(ZoneId.systemDefault());

    private static final Pattern ISO_TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ");

    static String time(Instant time) {
        return TIME.format(time);
    }

    /** Puts the ISO times in a daemon's message into the local time zone. */
    static String withLocalTimes(String text) {
        return ISO_TIME.matcher(text).replaceAll(found -> time(Instant.parse(found.group())));
    }

    /** Prints a line, except under {@code --json}. */
    @FormatMethod
    void line(String format, Object... arguments) {
        if (!json) {
            System.out.println(String.format(Locale.ROOT, format, arguments));
        }
    }

    /** Prints the result, only under {@code --json}. */
    void result(Object result) {
        if (json) {
            System.out.println(asJson(result));
        }
    }

    static String asJson(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Runs a step for each filter, and goes on after one that is refused. Returns the exit code.
     *
     * @param isFinding whether a step's result shows something wrong
     */
    <T> int forEach(List<String> filters, Function<String, T> step, Predicate<T> isFinding) {
        List<T> results = new ArrayList<>();
        List<String> refusals = new ArrayList<>();
        for (String filter : filters) {
            try {
                results.add(step.apply(filter));
            } catch (Refusal refusal) {
                if (filters.size() == 1 || refusal instanceof NoDaemon) {
                    throw refusal;
                }
                refusals.add(filter + ": " + refusal.getMessage());
            }
        }
        Map<String, Object> whole = new LinkedHashMap<>(Map.of("filters", results));
        if (!refusals.isEmpty()) {
            whole.putAll(complain(Exit.FAILED, String.join("\n", refusals)));
        }
        result(whole);
        return results.stream().anyMatch(isFinding) ? code(Exit.FINDING) : refusals.isEmpty() ? 0 : code(Exit.FAILED);
    }

    int refused(Refusal refusal) {
        return error(refusal instanceof NoDaemon ? Exit.NO_DAEMON : Exit.FAILED, String.valueOf(refusal.getMessage()));
    }

    int error(Exit exit, String message) {
        result(complain(exit, message));
        return code(exit);
    }

    private Map<String, Object> complain(Exit exit, String message) {
        if (!json) {
            message.lines().forEach(line -> System.err.println("bloomgate: " + line));
        }
        return Map.of("error", new Failure(exit.kind, message));
    }

    private record Failure(String kind, String message) {}

    int code(Exit exit) {
        return detailedExitCodes ? exit.detailedCode : exit.code;
    }
}
