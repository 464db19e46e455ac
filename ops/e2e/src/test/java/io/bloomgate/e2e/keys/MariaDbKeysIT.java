package io.bloomgate.e2e.keys;

import io.bloomgate.testkit.Flavour;

class MariaDbKeysIT extends KeyOracle {
    MariaDbKeysIT() {
        super(
                Flavour.MARIADB,
                "VARCHAR(20) utf8mb4_general_ci",
                "CHAR(20) utf8mb4_general_ci",
                "VARCHAR(20) utf8mb4_general_nopad_ci",
                "VARCHAR(20) utf8mb4_bin",
                "CHAR(20) utf8mb4_nopad_bin",
                "VARCHAR(20) utf8mb4_unicode_ci",
                "VARCHAR(20) utf8mb4_unicode_520_ci",
                "VARCHAR(20) utf8mb4_uca1400_ai_ci",
                "CHAR(20) utf8mb4_uca1400_nopad_ai_ci",
                "VARCHAR(20) utf8mb3_general_ci",
                "VARCHAR(20) utf8mb3_unicode_ci",
                "VARCHAR(20) latin1_swedish_ci",
                "CHAR(20) latin1_bin",
                "VARCHAR(20) gbk_chinese_ci",
                "CHAR(20) gbk_bin",
                "VARCHAR(20) ascii_general_ci",
                "VARCHAR(20) ascii_bin",
                "TEXT utf8mb4_general_ci",
                "VARCHAR(20) utf16_general_ci",
                "VARCHAR(20) latin2_general_ci",
                "VARCHAR(20) utf8mb4_czech_ci",
                "VARCHAR(20) utf8mb4_uca1400_as_ci",
                "VARCHAR(20) latin1_german2_ci");
    }
}
