package io.bloomgate.daemon.source.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitHistoryTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0-1-9                    | 0-1-9       | true
            0-1-10,0-2-15            | 0-1-9       | true
            0-1-3,0-1-9              | 0-1-9       | true
            0-1-18446744073709551615 | 0-1-9       | true
            0-1-8,0-2-15             | 0-1-9       | false
            1-1-9                    | 0-1-9       | false
            0-1-9                    | 0-1-9,1-1-2 | false
            ''                       | 0-1-9       | false
            0-1-9                    | ''          | false
            0-1-9                    | 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5 | false
            """)
    void aServerMustHaveEachWritersLastTransaction(String held, String wanted, boolean covers) {
        assertThat(CommitHistory.covers(List.of(held), wanted)).isEqualTo(covers);
    }

    @Test
    void itsTextKeepsEmptyGtidsAndASpaceInAFileName() {
        CommitHistory history = new CommitHistory("1", "", new BinlogPosition("my log.000002", 325));
        assertThat(CommitHistory.parse(history.text())).contains(history);
        assertThat(CommitHistory.parse("something else")).isEmpty();
    }
}
