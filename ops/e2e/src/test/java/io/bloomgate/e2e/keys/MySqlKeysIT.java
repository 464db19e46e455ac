package io.bloomgate.e2e.keys;

import io.bloomgate.testkit.Flavour;
import java.util.List;
import java.util.stream.Stream;

class MySqlKeysIT extends KeyOracle {
    private static final List<String> ONE_OF_EACH_KIND = List.of(
            "VARCHAR(20) utf8mb4_general_ci",
            "VARCHAR(20) utf8mb4_0900_ai_ci",
            "CHAR(20) utf8mb4_0900_ai_ci",
            "VARCHAR(20) utf8mb4_0900_bin",
            "VARCHAR(20) latin1_swedish_ci",
            "TINYTEXT latin2_general_ci");

    /** An emulated server takes many seconds over each of these, so there they need {@code -DallCollations}. */
    private static final List<String> OTHERS = List.of(
            "VARCHAR(20) utf8mb4_0900_as_cs",
            "VARCHAR(20) utf8mb4_0900_as_ci",
            "VARCHAR(20) utf8mb4_bin",
            "VARCHAR(20) utf8mb4_unicode_ci",
            "VARCHAR(20) utf8mb4_unicode_520_ci",
            "VARCHAR(20) utf8mb3_general_ci",
            "VARCHAR(20) gbk_chinese_ci");

    MySqlKeysIT() {
        super(Flavour.MYSQL_8_4, textColumns());
    }

    private static String[] textColumns() {
        boolean all = !Flavour.MYSQL_8_4.isEmulated() || Boolean.getBoolean("allCollations");
        return Stream.concat(ONE_OF_EACH_KIND.stream(), all ? OTHERS.stream() : Stream.empty())
                .toArray(String[]::new);
    }
}
