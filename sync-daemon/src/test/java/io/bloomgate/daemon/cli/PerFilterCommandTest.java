package io.bloomgate.daemon.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class PerFilterCommandTest {
    @Test
    void eachGetsItsFilterAndTheSharedOptions() {
        for (String name : List.of("cancel", "rebuild", "verify")) {
            CommandLine line = new CommandLine(new Main());
            line.parseArgs(name, "posts", "--json");
            PerFilterCommand<?> command = line.getSubcommands().get(name).getCommand();

            assertThat(command.filter).isEqualTo("posts");
            assertThat(command.main.json).isTrue();
        }
    }
}
