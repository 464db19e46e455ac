package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import java.sql.SQLException;

/**
 * A server's own account of the connections that it has turned away.
 *
 * @param full whether it is at {@code max_connections}
 */
public record RefusedConnections(long turnedAway, boolean full) {
    /** Whether a login failed on the server's limit of connections, or on the account's. */
    public static boolean isOverLimit(SQLException failure) {
        return switch (failure.getErrorCode()) {
            case MysqlErrorNumbers.ER_CON_COUNT_ERROR,
                    MysqlErrorNumbers.ER_TOO_MANY_USER_CONNECTIONS,
                    MysqlErrorNumbers.ER_USER_LIMIT_REACHED -> true;
            default -> false;
        };
    }

    /** Whether the failure of a login that was tried between the two readings can have come from this server. */
    public boolean explains(SQLException failure, RefusedConnections before) {
        return isOverLimit(failure)
                && turnedAway > before.turnedAway
                && (full || before.full || failure.getErrorCode() != MysqlErrorNumbers.ER_CON_COUNT_ERROR);
    }
}
