package io.bloomgate.daemon.filter;

import io.bloomgate.daemon.config.Refusal;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The parts of a key of several columns, as an operator types them: with commas between, and quotes where needed. */
final class WrittenTuple {
    private static final Pattern PART =
            Pattern.compile("\\G(?:^|,)\\s*(?:\"((?:[^\"]++|\"\")*+)\"\\s*|([^,\"]*))(?=,|$)");
    private static final Pattern NEEDS_QUOTES = Pattern.compile("[,\"]|^[\\s(]|\\s$|^$");

    private WrittenTuple() {}

    /** The whole may be in parentheses, as a filter's columns are shown. */
    static List<String> parts(String typed, int count) {
        String written = typed.replaceFirst("(?s)^\\s*\\((.*)\\)\\s*$", "$1");
        List<MatchResult> found = PART.matcher(written).results().toList();
        if (found.size() != count || found.get(count - 1).end() != written.length()) {
            throw new Refusal("This filter's keys have " + count + " parts. Write them with commas between, and put one"
                    + " that has a comma or a quote in double quotes, like this: 7,\"a, b\"");
        }
        return found.stream()
                .map(part -> part.group(1) == null
                        ? part.group(2).strip()
                        : part.group(1).replace("\"\"", "\""))
                .toList();
    }

    static String of(List<String> parts) {
        return parts.stream()
                .map(part -> NEEDS_QUOTES.matcher(part).find() ? '"' + part.replace("\"", "\"\"") + '"' : part)
                .collect(Collectors.joining(","));
    }
}
