package io.bloomgate.format;

import java.util.regex.Pattern;

/** Tells from an error that Redis has become a replica, so that the client must reconnect to find the primary. */
public final class Demotion {
    /** The error code may be anywhere: before version 7, Redis puts it inside a script's own {@code ERR}. */
    private static final Pattern REPLICA_ERROR = Pattern.compile("(^|[ -])(READONLY|MASTERDOWN) ");

    private Demotion() {}

    public static boolean isShownBy(String error) {
        return REPLICA_ERROR.matcher(error).find();
    }
}
