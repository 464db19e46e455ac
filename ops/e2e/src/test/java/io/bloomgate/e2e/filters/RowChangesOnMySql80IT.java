package io.bloomgate.e2e.filters;

import io.bloomgate.testkit.Flavour;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("isAffordable")
class RowChangesOnMySql80IT extends RowChanges {
    /** Where MySQL is emulated, 8.4 runs these cases, and {@code VersionsIT} covers 8.0. */
    static boolean isAffordable() {
        return Flavour.MYSQL_8_0.getsAllScenarios();
    }

    RowChangesOnMySql80IT() {
        super(Flavour.MYSQL_8_0);
    }
}
