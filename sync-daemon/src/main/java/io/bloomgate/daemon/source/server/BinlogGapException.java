package io.bloomgate.daemon.source.server;

/** The binlog does not continue from where the stream was, so what happened in between cannot be known. */
public final class BinlogGapException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BinlogGapException(String message) {
        super(message);
    }
}
