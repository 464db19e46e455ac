package io.bloomgate.daemon.operate;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Tables;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableTimesTest {
    private final TableTimes times = new TableTimes(
            7,
            2,
            Map.of(
                    Tables.key("blog.posts").first(),
                    4L,
                    Tables.key("DELETE blog.users").first(),
                    8L));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0,7,4,3 | blog.posts        | blog.posts has changed
            0,7,5,4 | blog.posts        | nothing
            0,7,5,4 | DELETE blog.users | a table that it follows has changed
            1,7,5,4 | blog.posts        | a table that it follows has changed
            1,7,9,8 | blog.posts        | nothing
            0,6,9,8 | blog.posts        | another daemon
            0,7,2,1 | blog.tags         | all tables
            """)
    void aValueHasEndedIfWhatItFollowsChangedAfterItsLoadBegan(String scopeAndMoment, String follows, String cause) {
        String dependencies =
                scopeAndMoment + "," + Long.toString(Tables.key(follows).first(), Character.MAX_RADIX);

        assertThat(times.whatEnded(dependencies, List.of("blog.tags", "blog.posts"))
                        .orElse("nothing"))
                .contains(cause);
    }
}
