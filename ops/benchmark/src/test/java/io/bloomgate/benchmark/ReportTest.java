package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
    @Test
    void aRepeatedScenarioReplacesOnlyItsOwnResultsAndAFailedOneNothing(@TempDir Path checkout) throws IOException {
        Files.createDirectories(checkout.resolve("src-docs/contribute"));
        for (String page : Manual.PAGES) {
            Files.writeString(
                    checkout.resolve(page),
                    "Goals,Beside the peers,Hits,Misses,".replaceAll("(.+?),", "<!-- bench: $1 -->old<!-- /bench -->"));
        }
        Manual manual = new Manual(checkout);
        Report first = new Report(checkout, "first");
        first.begin(Scenario.ABSENT);
        first.ratio("absent keys", new Spread(List.of(1.0, 2.0, 9_000.0)), 6, "the recipe");
        first.publish(manual);
        first.begin(Scenario.HIT);
        first.block("Hits", "of a scenario that then failed");
        first.ratio("hits", new Spread(List.of(1.0)), 1, "a GET");
        first.begin(Scenario.MISS);
        first.block("Misses", "| $1 |");
        first.ratio("misses", new Spread(List.of(0.5)), 0.5, "cache-aside");
        first.publish(manual);

        Report again = new Report(checkout, "again");
        again.begin(Scenario.ABSENT);
        again.ratio("absent keys", new Spread(List.of(1.0, 1_200.0, 9_000.0)), 2_000, "the recipe");
        again.publish(manual);

        assertThat(manual.quotations()).containsEntry("Hits", "old").containsEntry("Misses", "| $1 |");
        assertThat(Table.rowsOf(manual.quotations().getOrDefault("Goals", "")))
                .containsExactly(
                        List.of("absent", "absent keys", "2,000 × the recipe", "1,200 (1 to 9,000)", "NO"),
                        List.of("miss", "misses", "0.5 × cache-aside", "0.5 (0.5 to 0.5)", "yes"));
        assertThat(checkout.resolve("src-docs/performance.svg"))
                .content()
                .contains(">1,200×<", ">0.5×<")
                .doesNotContain("hits");
    }
}
