package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ReportTest {
    @Test
    void aReportOfAnotherVersionHasTodaysEventsAndPlainNames() {
        List<Long> more =
                LongStream.rangeClosed(1, Report.EVENTS.size() + 2).boxed().toList();
        Report sent = new Report(
                1, 2, "host\n\u001b[31m" + "x".repeat(100), "2.0", Map.of("newer", more, "older", List.of(7L)), false);

        Report heard = (Report) Message.decode(sent.encode()).orElseThrow();

        assertThat(heard.name()).startsWith("host___31m").hasSize(64);
        assertThat(heard.counts().get("newer")).isEqualTo(more.subList(0, Report.EVENTS.size()));
        assertThat(heard.counts().get("older")).hasSameSizeAs(Report.EVENTS).startsWith(7L, 0L);
    }

    @Test
    void oneThatIsCutShortOrNamesNoCacheIsIgnored() {
        byte[] whole = new Report(1, 2, "host", "1", Map.of("pages", List.of(7L)), false).encode();

        assertThat(Message.decode(Arrays.copyOf(whole, whole.length - 1))).isEmpty();
        assertThat(Message.decode(new Report(1, 2, "host", "1", Map.of("<b>", List.of()), false).encode()))
                .isEmpty();
    }
}
