package io.bloomgate.daemon.source.binlog;

/** An event is not laid out as its type says. The connection is sound, and the next event can be read. */
public final class UnreadableEventException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnreadableEventException(String message) {
        super(message);
    }
}
