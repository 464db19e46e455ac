package io.bloomgate.chaos;

import io.bloomgate.testkit.Database;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The filter's second table, whose rows go with no row event. Half of its keys have rows at a time. Each fault removes
 * those and inserts the other half, so that the rows which went stay gone for the checker to see.
 */
final class Extras {
    private static final int HALF = (Posts.READ - Posts.FIRST_EXTRA) / 2;

    private final Supplier<Database> server;
    private final History history;
    private final Dice dice;
    private int version;

    Extras(Supplier<Database> server, History history, Dice dice) {
        this.server = server;
        this.history = history;
        this.dice = dice;
        server.get()
                .execute(
                        "CREATE TABLE teams (id INT PRIMARY KEY)",
                        "CREATE TABLE owners (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE)",
                        "CREATE TABLE extras (id INT PRIMARY KEY, version INT NOT NULL, owner INT,"
                                + " FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE)");
        insertOtherHalf();
    }

    List<Fault> faults() {
        return List.of(
                new Fault("Rows: a delete cascades", () -> remove("DELETE FROM teams")),
                new Fault("Rows: a delete cascades to new rows", () -> {
                    remove("DELETE FROM teams");
                    dice.pause(0, 1500);
                    remove("DELETE FROM owners");
                }),
                new Fault("Rows: TRUNCATE", () -> remove("TRUNCATE extras")));
    }

    private void remove(String sql) {
        write(Event.NO_ROW, sql);
        insertOtherHalf();
    }

    private void insertOtherHalf() {
        version++;
        write(
                version,
                "INSERT INTO teams VALUES (" + version + ")",
                "INSERT INTO owners VALUES (" + version + ", " + version + ")",
                keys().mapToObj(key -> "(" + key + ", " + version + ", " + version + ")")
                        .collect(Collectors.joining(", ", "INSERT INTO extras VALUES ", "")));
    }

    private void write(int value, String... statements) {
        long start = System.nanoTime();
        server.get().execute(statements);
        keys().forEach(key -> history.add(Event.until(Event.Kind.WRITE, key, value, start)));
    }

    private IntStream keys() {
        int first = Posts.FIRST_EXTRA + version % 2 * HALF;
        return IntStream.range(first, first + HALF);
    }
}
