package io.bloomgate.daemon.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Text that was copied from a page or a chat has no-break spaces, and marks of no width. This makes it read as it
 * looks.
 */
final class InvisibleCharacters {
    static final Pattern ANY = Pattern.compile("[\\p{Z}\\p{Cf}&&[^ ]]");

    private static final String GAP = "[\\t\\p{Z}\\p{Cf}]*+";

    /** A line up to where its value begins, or the gap before a comment. */
    private static final Pattern SYNTAX = Pattern.compile("(?md)^" + GAP + "(?:-" + GAP
            + ")?(?:[\\w.%\"\\[\\]\\p{Cf}-]++" + GAP + "[:=]" + GAP + ")?|" + ANY + "(?=#\\p{Z})");

    /** Beside a letter beyond ASCII, such a character may be part of a name. */
    private static final Pattern AMID_ASCII = Pattern.compile("(?<!\\P{ASCII})" + ANY + "++(?!\\P{ASCII})");

    private static final Pattern AT_THE_ENDS = Pattern.compile("^" + GAP + "|" + ANY + "++$");

    private InvisibleCharacters() {}

    static String mendSyntax(String file) {
        return asItLooks(SYNTAX, file);
    }

    /** A password and a name in backticks are left as they are. A URL may hold a password too. */
    static String mendValue(String key, String value) {
        if (key.contains("password") || value.contains("`")) {
            return value;
        }
        return asItLooks(key.contains("bloomgate.") ? AMID_ASCII : AT_THE_ENDS, value);
    }

    private static String asItLooks(Pattern where, String text) {
        return where.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        // YAML needs a space after a key's colon.
                        found.group()
                                .replaceAll(":\\p{Cf}", ": ")
                                .replaceAll("\\p{Cf}", "")
                                .replaceAll("\\p{Z}", " ")));
    }
}
