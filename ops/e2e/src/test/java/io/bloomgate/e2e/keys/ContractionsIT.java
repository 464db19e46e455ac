package io.bloomgate.e2e.keys;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.source.keys.CollationProbe;
import io.bloomgate.format.Weights;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The daemon probes only likely sequences. This tries all pairs of neighbours, and all triples of Tibetan marks. */
class ContractionsIT {
    private static final String COLLATION = "utf8mb4_uca1400_ai_ci";

    @Test
    void theProbeFindsEverySequenceThatTheServerWeighsAsAUnit() throws SQLException {
        try (Database database = Database.start(Installed.orSkip(Flavour.MARIADB))) {
            database.createSchema("probe");
            try (Connection connection = database.connect()) {
                Weights weights = CollationProbe.learn(connection, COLLATION).weights();
                for (String script : List.of("seq_0_to_8191", "seq_43008_to_44031", "seq_69632_to_73727")) {
                    String blocks = script + " a, seq_0_to_127 b";
                    assertThat(misweighed(connection, weights, blocks, "a.seq", "a.seq DIV 128 * 128 + b.seq"))
                            .isEmpty();
                }
                String accents = "seq_32_to_1327 a, seq_768_to_911 b";
                assertThat(misweighed(connection, weights, accents, "a.seq", "b.seq"))
                        .isEmpty();
                String tibetan = "seq_4016_to_4020 a, seq_3952_to_3975 b, seq_3952_to_3975 c";
                assertThat(misweighed(connection, weights, tibetan, "a.seq", "b.seq", "c.seq"))
                        .isEmpty();
            }
        }
    }

    private static List<String> misweighed(Connection connection, Weights weights, String from, String... codePoints)
            throws SQLException {
        String text = Arrays.stream(codePoints)
                .map(each -> "CHAR(" + each + " USING utf32)")
                .collect(Collectors.joining(", ", "CONVERT(CONCAT(", ") USING utf8mb4)"));
        List<String> wrong = new ArrayList<>();
        int tried = 0;
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(Integer.MIN_VALUE);
            ResultSet rows = statement.executeQuery(
                    "SELECT " + text + ", WEIGHT_STRING(" + text + " COLLATE " + COLLATION + ") FROM " + from);
            while (rows.next()) {
                tried++;
                if (!Arrays.equals(weights.weigh(rows.getString(1), false), rows.getBytes(2))) {
                    wrong.add(rows.getString(1)
                            .codePoints()
                            .mapToObj(Integer::toHexString)
                            .toList()
                            .toString());
                }
            }
        }
        assertThat(tried).isGreaterThan(1000);
        return wrong;
    }
}
