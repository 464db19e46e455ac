package io.bloomgate.lab;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A kind of database server, and how to run it. MariaDB comes from the PATH, MySQL from ~/.cache/bloomgate. */
public enum Flavour {
    MARIADB("mariadb"),
    MYSQL_8_0("mysql-8.0"),
    MYSQL_8_4("mysql-8.4");

    private static final String EMULATOR = "qemu-x86_64";
    private static final Path EMULATED_SYSROOT = Path.of("/usr/x86_64-linux-gnu");

    private final String directoryName;

    Flavour(String directoryName) {
        this.directoryName = directoryName;
    }

    public boolean isInstalled() {
        if (this == MARIADB) {
            return Programs.find("mariadbd").isPresent()
                    && Programs.find("mariadb-install-db").isPresent();
        }
        return Files.isExecutable(executable())
                && (!isEmulated() || (Programs.find(EMULATOR).isPresent() && Files.isDirectory(EMULATED_SYSROOT)));
    }

    /** Whether the server runs under qemu, many times slower: conda-forge builds MySQL for x86-64 only. */
    public boolean isEmulated() {
        return this != MARIADB && !Set.of("amd64", "x86_64").contains(System.getProperty("os.arch"));
    }

    String directoryName() {
        return directoryName;
    }

    Path executable() {
        return this == MARIADB ? Path.of(Programs.require("mariadbd")) : home().resolve("bin/mysqld");
    }

    List<String> initialiseCommand(Path data) {
        if (this == MARIADB) {
            List<String> command = new ArrayList<>(List.of(Programs.require("mariadb-install-db")));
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
        List<String> command = new ArrayList<>();
        if (isEmulated()) {
            command.addAll(List.of(Programs.require(EMULATOR), "-L", EMULATED_SYSROOT.toString()));
        }
        command.add(executable().toString());
        command.addAll(storageOptions(data));
        if (this != MARIADB) {
            command.addAll(List.of("--basedir=" + home(), "--loose-mysqlx=OFF", "--performance-schema=OFF"));
        }
        return command;
    }

    private List<String> storageOptions(Path data) {
        List<String> options = new ArrayList<>(List.of(
                "--no-defaults",
                "--datadir=" + data,
                this == MARIADB ? "--innodb-log-file-size=64M" : "--innodb-redo-log-capacity=64M",
                "--loose-innodb-use-native-aio=0",
                "--innodb-doublewrite=0",
                // Written at each commit but not synced: survives a killed server, though not a power cut.
                "--innodb-flush-log-at-trx-commit=2"));
        if (System.getProperty("user.name").equals("root")) {
            options.add("--user=root");
        }
        return options;
    }

    private Path home() {
        return Programs.cache().resolve(directoryName);
    }
}
