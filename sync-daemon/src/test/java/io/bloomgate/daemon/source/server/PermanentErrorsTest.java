package io.bloomgate.daemon.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PermanentErrorsTest {
    private final PermanentErrors errors = new PermanentErrors("db:3306", "o'hara");

    @ParameterizedTest
    @CsvSource({
        "0, Communications link failure",
        "1040, Too many connections",
        "1047, WSREP has not yet prepared node for application use",
        "1053, Server shutdown in progress",
        "1205, Lock wait timeout exceeded"
    })
    void whatMayPassIsNotRefused(int code, String message) {
        assertThat(errors.refusalFor(new SQLException(message, "", code))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "1064, You have an error in your SQL syntax, does not know a statement",
        "1862, Your password has expired, IDENTIFIED BY",
        "3118, Account is locked, ACCOUNT UNLOCK",
        "3159, Connections using insecure transport are prohibited, sslMode=REQUIRED"
    })
    void whatWillNotPassComesWithItsFix(int code, String message, String fix) {
        assertThat(errors.refusalFor(new SQLException(message, "", code)).orElseThrow())
                .hasMessageContaining(fix);
    }

    @Test
    void theCauseIsFoundInsideOtherFailuresAndTheUserStaysText() {
        Exception failure = new IllegalStateException(
                "The engine failed", new IOException("unsupported authentication method: sha256_password"));

        assertThat(errors.refusalFor(failure).orElseThrow())
                .hasMessageContaining("ALTER USER 'o''hara'@'%' IDENTIFIED WITH caching_sha2_password");
    }
}
