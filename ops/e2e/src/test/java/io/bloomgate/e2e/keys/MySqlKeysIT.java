package io.bloomgate.e2e.keys;

import io.bloomgate.testkit.Flavour;

class MySqlKeysIT extends KeyOracle {
    MySqlKeysIT() {
        super(
                Flavour.MYSQL_8_4,
                "VARCHAR(20) utf8mb4_general_ci",
                "VARCHAR(20) utf8mb4_0900_ai_ci",
                "CHAR(20) utf8mb4_0900_ai_ci",
                "VARCHAR(20) utf8mb4_0900_as_cs",
                "VARCHAR(20) utf8mb4_0900_bin",
                "VARCHAR(20) utf8mb4_bin",
                "VARCHAR(20) utf8mb4_unicode_ci",
                "VARCHAR(20) utf8mb4_unicode_520_ci",
                "VARCHAR(20) utf8mb3_general_ci",
                "VARCHAR(20) latin1_swedish_ci",
                "VARCHAR(20) gbk_chinese_ci",
                "VARCHAR(20) utf8mb4_0900_as_ci",
                "TINYTEXT latin2_general_ci");
    }
}
