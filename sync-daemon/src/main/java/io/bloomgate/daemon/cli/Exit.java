package io.bloomgate.daemon.cli;

/** The ways in which a command ends other than well. Scripts rely on 1 for every failure, so finer codes are opt-in. */
enum Exit {
    FAILED("failed", 1, 1),
    USAGE("usage", 2, 2),
    FINDING("finding", 1, 3),
    NO_DAEMON("no-daemon", 1, 4);

    final String kind;
    final int code;
    final int detailedCode;

    Exit(String kind, int code, int detailedCode) {
        this.kind = kind;
        this.code = code;
        this.detailedCode = detailedCode;
    }
}
