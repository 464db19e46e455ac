package io.bloomgate.daemon.source.binlog;

/** An event cannot be decoded. The connection still works, and the next event can be read. */
public final class UnreadableEventException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnreadableEventException(String message) {
        super(message);
    }
}
