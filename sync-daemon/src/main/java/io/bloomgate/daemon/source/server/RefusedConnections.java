package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import java.sql.SQLException;

/**
 * A server's count of the connections that it has refused. Two readings show whether a failed login reached this
 * server.
 *
 * @param full true if the server is at {@code max_connections}
 */
public record RefusedConnections(long turnedAway, boolean full) {
    /** Returns true if a login failed on the server's limit of connections, or on the account's. */
    public static boolean isOverLimit(SQLException failure) {
        return switch (failure.getErrorCode()) {
            case MysqlErrorNumbers.ER_CON_COUNT_ERROR,
                    MysqlErrorNumbers.ER_TOO_MANY_USER_CONNECTIONS,
                    MysqlErrorNumbers.ER_USER_LIMIT_REACHED -> true;
            default -> false;
        };
    }

    /** Returns true if this server can have refused a login that was tried between the earlier reading and this one. */
    public boolean explains(SQLException failure, RefusedConnections before) {
        return isOverLimit(failure)
                && turnedAway > before.turnedAway
                && (full || before.full || failure.getErrorCode() != MysqlErrorNumbers.ER_CON_COUNT_ERROR);
    }
}
