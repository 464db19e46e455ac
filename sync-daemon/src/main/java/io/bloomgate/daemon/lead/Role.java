package io.bloomgate.daemon.lead;

/** What a daemon does besides following the binlog. */
public sealed interface Role extends AutoCloseable permits LeaderRole, Standby {
    /** Is called once a second, on the daemon's main thread. */
    void tick();

    @Override
    void close();
}
