package io.bloomgate.daemon.cli;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.operate.Explanation;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "explain",
        description = "Shows what the table, the filter and the caches say about one key. Fails if the row exists and"
                + " readers are told otherwise.")
final class ExplainCommand implements Callable<Integer> {
    record Dropped(@JsonUnwrapped Explanation before, String dropped) {}

    @ParentCommand
    Main main = new Main();

    @Parameters(index = "0", paramLabel = "FILTER", description = "The filter.")
    String filter = "";

    @Parameters(
            index = "1",
            paramLabel = "KEY",
            description = "A number, text or UUID; for a binary column also 0x and hexadecimal digits. Put -- before a"
                    + " key that begins with a hyphen.")
    String key = "";

    @Option(names = "--drop", description = "Then drops the key's entries in all of the filter's caches.")
    boolean drop;

    @Override
    public Integer call() {
        // Java has replaced what it could not decode, and the answer would be about another key.
        if (key.indexOf('\uFFFD') >= 0) {
            throw new Refusal("The key is not text in this locale's charset. Run the command with LC_ALL=C.UTF-8.");
        }
        Output output = main.output();
        Explanation found = main.daemon().explain(filter, key);
        output.line("%s", found.summary());
        found.facts().forEach(fact -> output.line("  %-14s %s", fact.subject(), fact.text()));
        if (drop) {
            String outcome = main.daemon().drop(filter, key);
            output.line("%s", outcome);
            output.result(new Dropped(found, outcome));
        } else {
            output.result(found);
        }
        return found.verdict() == Explanation.Verdict.MISSING ? output.code(Exit.FINDING) : 0;
    }
}
