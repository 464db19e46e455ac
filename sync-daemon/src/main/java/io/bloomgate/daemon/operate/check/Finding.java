package io.bloomgate.daemon.operate.check;

import com.fasterxml.jackson.annotation.JsonValue;
import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;
import java.util.Locale;

/** The result of one check. */
public record Finding(Level level, String subject, String text) {
    /** Only a problem fails the check. */
    public enum Level {
        OK,
        /** What to expect. */
        NOTE,
        /** It works, and could work better. */
        ADVICE,
        PROBLEM;

        @JsonValue
        public String text() {
            return name().toLowerCase(Locale.ROOT);
        }

        public String label() {
            return this == PROBLEM ? name() : text();
        }

        @FormatMethod
        Finding about(String subject, @FormatString String format, Object... arguments) {
            return new Finding(this, subject, String.format(Locale.ROOT, format, arguments));
        }
    }
}
