package io.bloomgate.sdk.internal.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.OverloadException;
import java.io.FileNotFoundException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DatabaseFailuresTest {
    @Test
    void aLoadThatGotNoAnswerIsOneHoweverItIsWrapped() {
        assertThat(Stream.of(
                        new SQLTransientConnectionException("The pool is empty."),
                        new SQLException("Lock wait timeout exceeded", "40001"),
                        new ConnectException(),
                        new OverloadException("Too many loads.")))
                .allMatch(cause -> DatabaseFailures.include(new LoaderException("pages", new RuntimeException(cause))));
    }

    @Test
    void aLoadersOwnRefusalIsNot() {
        assertThat(Stream.of(
                        new NoSuchElementException(),
                        new SecurityException(),
                        new FileNotFoundException(),
                        new SQLException("This post is private.", "45000")))
                .noneMatch(cause -> DatabaseFailures.include(new LoaderException("pages", cause)));
    }
}
