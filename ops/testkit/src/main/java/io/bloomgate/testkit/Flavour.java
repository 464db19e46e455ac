package io.bloomgate.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A kind of database server, and how to run it. {@link #MARIADB} comes from the PATH, the others from
 * ~/.cache/bloomgate.
 */
public enum Flavour {
    MARIADB("mariadb"),
    MARIADB_10_5("mariadb-10.5"),
    MARIADB_11_8("mariadb-11.8"),
    MYSQL_8_0("mysql-8.0.19"),
    MYSQL_8_4("mysql-8.4"),
    MYSQL_9("mysql-9.6.0");

    private final String directoryName;

    Flavour(String directoryName) {
        this.directoryName = directoryName;
    }

    public boolean isMariaDb() {
        return directoryName.startsWith("mariadb");
    }

    public boolean isInstalled() {
        if (this == MARIADB) {
            return Programs.find("mariadbd").isPresent()
                    && Programs.find("mariadb-install-db").isPresent();
        }
        return isMariaDb() ? Files.isExecutable(executable()) : Emulator.canRun(executable());
    }

    /**
     * False for an emulated server, which leaves the slowest cases to others, unless {@code -DallScenarios} is given.
     */
    public boolean getsAllScenarios() {
        return !isEmulated() || Boolean.getBoolean("allScenarios");
    }

    /** Whether the server runs under qemu, many times slower. */
    public boolean isEmulated() {
        return !isMariaDb() && Emulator.isNeeded();
    }

    String directoryName() {
        return directoryName;
    }

    Path executable() {
        return this == MARIADB
                ? Path.of(Programs.require("mariadbd"))
                : home().resolve(isMariaDb() ? "sbin/mariadbd" : "bin/mysqld");
    }

    List<String> initialiseCommand(Path data) {
        if (isMariaDb()) {
            List<String> command = new ArrayList<>(List.of(
                    this == MARIADB
                            ? Programs.require("mariadb-install-db")
                            : home().resolve("bin/mariadb-install-db").toString()));
            command.addAll(storageOptions(data));
            // --force: carry on where the host name does not resolve, as in some containers.
            command.addAll(List.of("--auth-root-authentication-method=normal", "--skip-test-db", "--force"));
            return command;
        }
        List<String> command = serverCommand(data);
        command.addAll(List.of("--initialize-insecure", "--skip-log-bin"));
        return command;
    }

    List<String> serverCommand(Path data) {
        List<String> command =
                new ArrayList<>(isMariaDb() ? List.of(executable().toString()) : Emulator.command(executable()));
        command.addAll(storageOptions(data));
        if (!isMariaDb()) {
            command.addAll(List.of("--loose-mysqlx=OFF", "--performance-schema=OFF"));
        }
        return command;
    }

    private List<String> storageOptions(Path data) {
        List<String> options = new ArrayList<>(List.of(
                "--no-defaults",
                "--datadir=" + data,
                isMariaDb() || this == MYSQL_8_0 ? "--innodb-log-file-size=64M" : "--innodb-redo-log-capacity=64M",
                "--loose-innodb-use-native-aio=0",
                "--innodb-doublewrite=0",
                // Written at each commit but not synced: survives a killed server, though not a power cut.
                "--innodb-flush-log-at-trx-commit=2"));
        if (this != MARIADB) {
            options.add("--basedir=" + home());
        }
        if (System.getProperty("user.name").equals("root")) {
            options.add("--user=root");
        }
        return options;
    }

    private Path home() {
        return Programs.cache().resolve(directoryName).resolve(isMariaDb() ? "usr" : "");
    }
}
