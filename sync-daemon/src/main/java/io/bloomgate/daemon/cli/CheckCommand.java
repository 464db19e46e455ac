package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.operate.check.Check;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "check",
        description = "Tests the configuration, the database and Redis, and says what memory and load to expect."
                + " Fails on a problem, but not on advice. Changes nothing.")
final class CheckCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Override
    public void run() {
        main.configFile().checkAndUse();
        Output output = main.output();
        InQuarkus.runBeside(output, beans -> {
            Check.Report report = beans.check().get().run();
            report.findings()
                    .forEach(finding ->
                            output.line("%-8s %s: %s", finding.level().label(), finding.subject(), finding.text()));
            output.result(report);
            return report.passed() ? 0 : output.code(Exit.FINDING);
        });
    }
}
