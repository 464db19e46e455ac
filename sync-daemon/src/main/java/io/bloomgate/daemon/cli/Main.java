package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.Refusal;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point. Only {@code run} and {@code check} start Quarkus; the other commands talk to a daemon that runs. */
@QuarkusMain
@Command(
        name = "bloomgate",
        description = "Keeps Bloom filters of a MySQL database's key columns in Redis.",
        subcommands = {
            RunCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            RebuildCommand.class,
            ModeCommand.class
        })
public final class Main {
    static final int FAILED = 1;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The daemon's configuration. Environment variables override it.")
    @Nullable
    Path config;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    public static void main(String... arguments) {
        System.exit(new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (failure instanceof Refusal refusal) {
                        return report(refusal);
                    }
                    throw failure;
                })
                .execute(arguments));
    }

    static int report(Refusal refusal) {
        String.valueOf(refusal.getMessage()).lines().forEach(line -> System.err.println("bloomgate: " + line));
        return FAILED;
    }

    ConfigFile configFile() {
        return new ConfigFile(config);
    }
}
