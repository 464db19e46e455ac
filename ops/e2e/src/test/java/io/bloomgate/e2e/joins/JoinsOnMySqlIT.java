package io.bloomgate.e2e.joins;

import io.bloomgate.testkit.Flavour;

class JoinsOnMySqlIT extends PageOracle {
    JoinsOnMySqlIT() {
        super(Flavour.MYSQL_8_4);
    }
}
