package io.bloomgate.chaos;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Rig;
import java.util.List;

/** Another server of the same filter, which takes the {@link Extras}, and what goes wrong with it. */
final class SecondPrimary {
    final Database database;
    private final Dice dice;

    SecondPrimary(Rig rig, Dice dice) {
        this.dice = dice;
        database = rig.addDatabase();
        database.createSchema(rig.database.schema());
        Posts.createShared(database);
    }

    String address() {
        return Loopback.HOST + ":" + database.port();
    }

    List<Fault> faults() {
        return List.of(
                new Fault("Second primary: killed", () -> {
                    database.kill();
                    dice.pause(100, 2000);
                    database.startAgain();
                }),
                new Fault("Second primary: hung", () -> {
                    database.process().freeze();
                    dice.pause(1000, 8000);
                    database.process().thaw();
                }),
                new Fault("Second primary: restarted", database::restart));
    }
}
