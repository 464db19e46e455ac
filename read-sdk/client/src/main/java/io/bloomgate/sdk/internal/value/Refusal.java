package io.bloomgate.sdk.internal.value;

import com.google.common.base.Ascii;
import java.lang.reflect.InvocationTargetException;

/** Says which part of a value cannot be kept, and why. It collects the path on its way up from that part. */
final class Refusal extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_PATH_CHARS = 300;

    private String path = "";

    /** The reason continues a sentence whose subject is the path. */
    Refusal(String reason) {
        super(reason);
    }

    static void unless(boolean kept, String reason) {
        if (!kept) {
            throw new Refusal(reason);
        }
    }

    static Refusal ofClass(Class<?> type, String why) {
        return new Refusal("is a " + type.getName() + ", " + why);
    }

    static Refusal of(Throwable failure) {
        Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
        return cause instanceof Refusal known
                ? known
                : (Refusal) new Refusal("cannot be copied: " + cause).initCause(cause);
    }

    /** Puts a step, such as {@code .title} or {@code [3]}, before the path. */
    Refusal within(String step) {
        path = Ascii.truncate(step + path, MAX_PATH_CHARS, "...");
        return this;
    }

    @Override
    public String getMessage() {
        return path + " " + super.getMessage() + ".";
    }
}
