package io.bloomgate.daemon.source.reads;

import io.bloomgate.format.Reading.Scope;

/** A statement's tables cannot be named. The message tells the operator why. */
final class Untraceable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Scope scope;

    /** The statement may read any table. */
    Untraceable(String why) {
        this(Scope.EVERY_TABLE, why);
    }

    Untraceable(Scope scope, String why) {
        super(why, null, false, false);
        this.scope = scope;
    }

    Scope scope() {
        return scope;
    }
}
