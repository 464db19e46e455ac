package io.bloomgate.daemon.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusedConnectionsTest {
    @ParameterizedTest
    @CsvSource({
        "too many connections, 1040, 1, true, true",
        "ours is full but turned nobody away, 1040, 0, true, false",
        "ours refused someone but has room, 1040, 1, false, false",
        "the account's limit, 1226, 1, false, true",
        "the account's limit elsewhere, 1203, 0, true, false",
        "a wrong password, 1045, 1, true, false"
    })
    void onlyARefusalThatOurServerCountedIsExplained(
            String story, int error, long counted, boolean full, boolean explained) {
        RefusedConnections before = new RefusedConnections(40, full);
        assertThat(new RefusedConnections(40 + counted, full).explains(new SQLException(story, "08004", error), before))
                .isEqualTo(explained);
    }
}
