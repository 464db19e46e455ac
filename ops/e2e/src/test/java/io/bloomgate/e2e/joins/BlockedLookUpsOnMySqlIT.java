package io.bloomgate.e2e.joins;

import io.bloomgate.testkit.Flavour;

class BlockedLookUpsOnMySqlIT extends BlockedLookUps {
    @Override
    Flavour flavour() {
        return Flavour.MYSQL_8_4;
    }
}
