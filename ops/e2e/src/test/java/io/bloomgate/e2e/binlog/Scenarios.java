package io.bloomgate.e2e.binlog;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.bloomgate.testkit.Flavour;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Runs scenarios one after another on one daemon. {@code -Dscenario=REGEX} picks some by name. */
final class Scenarios {
    private Scenarios() {}

    static Stream<Scenario> ofRows() {
        return Stream.of(HarmlessScenarios.all(), DdlScenarios.all(), CascadeScenarios.all())
                .flatMap(List::stream);
    }

    static Stream<Scenario> ofFaults() {
        return Stream.of(HiddenRowScenarios.all(), LateCommitScenarios.all(), ServerScenarios.all())
                .flatMap(List::stream);
    }

    static Stream<DynamicTest> runOn(Flavour flavour, Stream<Scenario> scenarios) {
        Pattern wanted = Pattern.compile(System.getProperty("scenario", ""));
        ScenarioContext context = new ScenarioContext(flavour, daemon -> daemon);
        return scenarios
                .filter(scenario -> scenario.runsOn(flavour)
                        && wanted.matcher(scenario.name()).find())
                .map(scenario -> dynamicTest(scenario.name(), () -> scenario.run(context)))
                .onClose(context::close);
    }
}
