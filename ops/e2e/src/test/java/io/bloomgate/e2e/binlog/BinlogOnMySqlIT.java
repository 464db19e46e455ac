package io.bloomgate.e2e.binlog;

import io.bloomgate.testkit.Flavour;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class BinlogOnMySqlIT {
    @TestFactory
    Stream<DynamicTest> scenarios() {
        // Faults are slow on an emulated server, and MariaDB runs these scenarios too.
        Set<String> slow = !Flavour.MYSQL_8_4.getsAllScenarios()
                ? Scenarios.ofFaults()
                        .filter(scenario -> scenario.runsOn(Flavour.MARIADB))
                        .map(Scenario::name)
                        .collect(Collectors.toSet())
                : Set.of();
        return Scenarios.runOn(
                Flavour.MYSQL_8_4,
                Stream.concat(Scenarios.ofRows(), Scenarios.ofFaults())
                        .filter(scenario -> !slow.contains(scenario.name())));
    }
}
