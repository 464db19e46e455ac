package io.bloomgate.e2e.joins;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import java.sql.SQLException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Also tries what does not depend on the kind of server. */
class BlockedLookUpsOnMariaDbIT extends BlockedLookUps {
    @Override
    Flavour flavour() {
        return Flavour.MARIADB;
    }

    @Test
    void filtersThatNeedTheSameLookUpShareIt() {
        rig.database.execute("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
        rig.write("UPDATE shops SET title = 'shared' WHERE id = 2");
        assertThat(items.fresh().get(2L)).contains("shared");
        Patient.await("every filter has evicted the item")
                .until(() -> ITEM_FILTERS.stream()
                                .map(name -> rig.daemon()
                                        .status(name)
                                        .path("changes")
                                        .asLong())
                                .distinct()
                                .count()
                        == 1);
        rig.database.execute("SET GLOBAL general_log = OFF");

        // One look-up is an uncommitted read and a committed one.
        assertThat(rig.database.queryLong("SELECT COUNT(*) FROM mysql.general_log"
                        + " WHERE argument LIKE '%FROM `blog`.`items` WHERE (`owner`) IN%'"))
                .isEqualTo(2);
    }

    @Test
    void withNoRoomForItsConnectionALookUpWaitsAndClearsNothing() throws SQLException {
        cacheBoth(items);
        int logged = rig.logs().length();
        String lookUps = rig.database.queryString("SELECT GROUP_CONCAT(id) FROM information_schema.PROCESSLIST"
                + " WHERE user = '" + Database.USER + "' AND command <> 'Binlog Dump'");
        rig.write("ALTER USER " + Database.USER + " WITH MAX_USER_CONNECTIONS -1");
        try {
            for (String id : Splitter.on(',').split(lookUps)) {
                rig.write("BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR 1094 BEGIN END; KILL " + id + "; END");
            }
            rig.write("UPDATE shops SET title = 'full' WHERE id = 2");
            Patient.await("the look-up has been blocked for a while")
                    .until(() ->
                            rig.logs().substring(logged).matches("(?s).*filter 'items' (are waiting|were cleared).*"));
        } finally {
            rig.write("ALTER USER " + Database.USER + " WITH MAX_USER_CONNECTIONS 0");
        }

        Patient.await("the item is evicted").until(() -> items.get(2L).equals(Optional.of("full")));
        rig.daemon().awaitReady();
        assertThat(items.getIfPresent(4L)).isPresent();
        assertThat(rig.logs().substring(logged)).doesNotContain("cleared");
    }
}
