package io.bloomgate.daemon.source.server;

import com.google.common.base.Throwables;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import java.sql.SQLException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognises the database errors that no retry will mend, and says how the operator can fix each. */
public final class PermanentErrors {
    private static final int MARIADB_ACCOUNT_LOCKED = 4151;
    private static final String CLEAR_PLUGIN = "mysql_clear_password";
    private static final String USE_TLS =
            "Give the server a certificate, and set sslMode=REQUIRED or stricter in quarkus.datasource.jdbc.url.";
    /** The messages of the JDBC driver and of the binlog client, neither of which gives this an error code. */
    private static final Pattern REFUSED_PLUGIN = Pattern.compile("(?:Unable to load authentication plugin '"
            + "|SSL connection required for plugin \"|unsupported authentication method: )(\\w+)");

    private final String address;
    private final String account;

    public PermanentErrors(DatabaseUrl url) {
        this(url.address(), url.user());
    }

    PermanentErrors(String address, String user) {
        this.address = address;
        // A login that has failed does not tell which host the account was made for.
        this.account = "'" + user.replace("'", "''") + "'@'%'";
    }

    /** Returns a refusal that names the fix, or nothing if the failure may pass by itself. */
    public Optional<Refusal> refusalFor(Throwable failure) {
        return Throwables.getCausalChain(failure).stream()
                .flatMap(cause -> byMessage(cause).or(() -> byCode(cause)).stream())
                .findFirst()
                .map(Refusal::new);
    }

    private Optional<String> byMessage(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        Matcher plugin = REFUSED_PLUGIN.matcher(message);
        if (plugin.find()) {
            return Optional.of(plugin.group(1).equals(CLEAR_PLUGIN) ? asksInClear() : unsupported(plugin.group(1)));
        }
        if (message.contains("Public Key Retrieval is not allowed")) {
            return Optional.of(needsTls() + " On a network that you trust, allowPublicKeyRetrieval=true will do.");
        }
        return Optional.empty();
    }

    private Optional<String> byCode(Throwable failure) {
        if (!(failure instanceof SQLException error)) {
            return Optional.empty();
        }
        return switch (error.getErrorCode()) {
            case MysqlErrorNumbers.ER_SECURE_TRANSPORT_REQUIRED -> Optional.of(needsTls());
            case MysqlErrorNumbers.ER_ACCOUNT_HAS_BEEN_LOCKED, MARIADB_ACCOUNT_LOCKED ->
                Optional.of("The daemon's account is locked. " + alterUser("ACCOUNT UNLOCK"));
            case MysqlErrorNumbers.ER_MUST_CHANGE_PASSWORD, MysqlErrorNumbers.ER_MUST_CHANGE_PASSWORD_LOGIN ->
                Optional.of("The daemon's password has expired. " + alterUser("IDENTIFIED BY 'PASSWORD'"));
            case MysqlErrorNumbers.ER_PARSE_ERROR,
                    MysqlErrorNumbers.ER_UNKNOWN_SYSTEM_VARIABLE,
                    MysqlErrorNumbers.ER_NOT_SUPPORTED_YET ->
                Optional.of("The database at " + address + " does not know a statement that the daemon needs ("
                        + RootCause.of(error)
                        + "). Point the daemon at MySQL or MariaDB itself, with no proxy between.");
            default -> Optional.empty();
        };
    }

    private String unsupported(String plugin) {
        boolean ofMySql = plugin.startsWith("sha256_") || plugin.startsWith("authentication_");
        return "The account logs in by " + plugin + ", which the daemon cannot use. "
                + alterUser("IDENTIFIED " + (ofMySql ? "WITH caching_sha2_password " : "") + "BY 'PASSWORD'");
    }

    private String asksInClear() {
        return "The database at " + address + " asks for the password in clear (" + CLEAR_PLUGIN
                + "), which the daemon sends only over TLS. " + USE_TLS;
    }

    private String needsTls() {
        return "The database at " + address + " takes this login only over TLS. " + USE_TLS;
    }

    private String alterUser(String clause) {
        return "Run ALTER USER " + account + " " + clause + ", with the account's own host if that is not %.";
    }
}
