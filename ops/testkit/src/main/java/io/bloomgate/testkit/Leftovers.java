package io.bloomgate.testkit;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/** Closes whatever is still open when the JVM exits, newest first, so that a process ends before its files go. */
public final class Leftovers {
    private static final Deque<AutoCloseable> open = new ArrayDeque<>();
    private static boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Leftovers::closeAll, "testkit-cleanup"));
    }

    private Leftovers() {}

    /** Creates the resource under the lock, so that Ctrl-C cannot fall between creating and tracking it. */
    public static synchronized <T extends AutoCloseable> T track(Supplier<T> creation) {
        if (exiting) {
            throw new IllegalStateException("The JVM is exiting");
        }
        T resource = creation.get();
        open.push(resource);
        return resource;
    }

    public static synchronized void forget(AutoCloseable resource) {
        open.remove(resource);
    }

    private static synchronized void closeAll() {
        exiting = true;
        while (!open.isEmpty()) {
            try {
                open.pop().close();
            } catch (Exception e) {
                System.err.println("Could not clean up: " + e);
            }
        }
    }
}
