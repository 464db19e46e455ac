package io.bloomgate.daemon.source.debezium;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainLoginGuardTest {
    private static final String GREETING = "\n8.4.2";
    private static final String OK = "\0\0\0";
    private static final String TO_SHA2 = "\u00FEcaching_sha2_password\0scramble\0";
    private static final String TO_CLEAR = "\u00FEmysql_clear_password\0";

    @Test
    void aSafeLoginAndAllThatFollowsItPassUnchanged() throws IOException {
        String wire = packets(GREETING, TO_SHA2, "\1\3", OK, TO_CLEAR) + "no packet";

        assertThat(read(wire, false)).isEqualTo(wire);
    }

    @Test
    void aKeyIsFetchedIfTheUrlAllowsThat() throws IOException {
        String wire = packets(GREETING, "\1\4", "\1-----BEGIN PUBLIC KEY-----", OK);

        assertThat(read(wire, true)).isEqualTo(wire);
    }

    /** The client reads the first byte as a length, and so takes each of these for the same request. */
    @ParameterizedTest
    @ValueSource(strings = {"\1\4", "\2\4", "\u00FC\1\3\4"})
    void andNotOtherwise(String request) {
        assertThatThrownBy(() -> read(packets(GREETING, request, OK), false)).hasMessageContaining("Public Key");
    }

    @Test
    void aSwitchToClearIsRefusedAtAnyStep() {
        assertThatThrownBy(() -> read(packets(GREETING, TO_SHA2, "\1\3", TO_CLEAR, OK), true))
                .hasMessageContaining("mysql_clear_password");
    }

    private static String packets(String... payloads) {
        return Arrays.stream(payloads)
                .map(payload -> (char) payload.length() + "\0\0\0" + payload)
                .collect(Collectors.joining());
    }

    private static String read(String wire, boolean mayFetchPublicKey) throws IOException {
        try (PlainLoginGuard guard =
                new PlainLoginGuard(new ByteArrayInputStream(wire.getBytes(ISO_8859_1)), mayFetchPublicKey)) {
            return new String(guard.readAllBytes(), ISO_8859_1);
        }
    }
}
