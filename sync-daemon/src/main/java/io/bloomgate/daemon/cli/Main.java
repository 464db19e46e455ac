package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.config.ConfigFile;
import io.bloomgate.daemon.config.Refusal;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.nio.file.Path;
import java.security.Security;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The entry point. Most commands talk to a daemon that runs; those that need a server themselves start Quarkus. */
@QuarkusMain
@Command(
        name = "bloomgate",
        description = "Keeps Bloom filters of a MySQL database's key columns in Redis.",
        scope = ScopeType.INHERIT,
        versionProvider = Version.class,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:success",
            "1:failure, with a message that says what to do",
            "2:a mistake in the command line",
            "3:with --detailed-exit-codes: it ran, and found something wrong",
            "4:with --detailed-exit-codes: no daemon answers"
        },
        subcommands = {
            RunCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            ReloadCommand.class,
            RebuildCommand.class,
            CancelCommand.class,
            VerifyCommand.class,
            ExplainCommand.class,
            ModeCommand.class,
            PurgeCommand.class
        })
public final class Main {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The daemon's configuration. Environment variables override it.")
    @Nullable
    Path config;

    @Option(names = "--json", scope = ScopeType.INHERIT, description = "Prints the result or the error as JSON.")
    boolean json;

    @Option(
            names = "--detailed-exit-codes",
            scope = ScopeType.INHERIT,
            description = "Tells a finding and a missing daemon from other failures.")
    boolean detailedExitCodes;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows the version.")
    boolean version;

    public static void main(String... arguments) {
        // A failover may move the database's name. The JVM reads these once, at its first look-up.
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        Main main = new Main();
        CommandLine line = new CommandLine(main);
        IParameterExceptionHandler withUsage = line.getParameterExceptionHandler();
        System.exit(line.setCaseInsensitiveEnumValuesAllowed(true)
                // A key may begin with @.
                .setExpandAtFiles(false)
                .setExecutionStrategy(main::execute)
                .setParameterExceptionHandler((mistake, given) -> List.of(given).contains("--json")
                        // Parsing may have stopped before that option.
                        ? new Output(true, false).error(Exit.USAGE, String.valueOf(mistake.getMessage()))
                        : withUsage.handleParseException(mistake, given))
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (failure instanceof Refusal refusal) {
                        return main.output().refused(refusal);
                    }
                    if (main.json) {
                        return main.output().error(Exit.FAILED, failure.toString());
                    }
                    throw failure;
                })
                .execute(arguments));
    }

    private int execute(ParseResult parsed) {
        if (json && version) {
            output().result(Map.of("version", Version.number()));
            return 0;
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    ConfigFile configFile() {
        return new ConfigFile(config);
    }

    AdminClient daemon() {
        return new AdminClient(configFile());
    }

    Output output() {
        return new Output(json, detailedExitCodes);
    }
}
