package io.bloomgate.daemon;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.source.debezium.BinlogLogin;
import io.bloomgate.daemon.source.schema.FilterInspector;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.schema.TableLockedException;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.NotPrimaryException;
import io.bloomgate.daemon.source.server.PermanentErrors;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses to start on a fault that no retry would fix. It waits for the first server, and for no other. */
final class StartCheck {
    private static final Logger LOG = LoggerFactory.getLogger(StartCheck.class);

    /** A server cannot be used now, and may be later. */
    static final class NotYet extends Exception {
        private static final long serialVersionUID = 1L;

        NotYet(String reason) {
            super(reason);
        }
    }

    private final List<FilterSpec> specs;
    private final ListMultimap<FilterSpec, Shards.Shard> shards = ArrayListMultimap.create();

    private StartCheck(List<FilterSpec> specs) {
        this.specs = specs;
    }

    /** Returns the first server, which identifies the database. Throws a {@link Refusal} for a permanent fault. */
    static ServerInfo run(List<Database> databases, List<FilterSpec> specs) throws NotYet {
        StartCheck check = new StartCheck(specs);
        ServerInfo first = check.check(databases.get(0));
        for (Database further : databases.subList(1, databases.size())) {
            try {
                check.check(further);
            } catch (NotYet e) {
                LOG.debug("A server is not checked at the start. Its stream says why.", e);
            }
        }
        for (FilterSpec spec : specs) {
            if (check.shards.get(spec).size() == databases.size()) {
                new Shards(check.shards.get(spec)).check(spec);
            }
        }
        return first;
    }

    /** For a reload, which can be tried again later: it also refuses what cannot be checked now. */
    static void runInFull(List<Database> databases, List<FilterSpec> specs) {
        StartCheck check = new StartCheck(specs);
        try {
            for (Database database : databases) {
                check.check(database);
            }
        } catch (NotYet e) {
            throw new Refusal(String.valueOf(e.getMessage()));
        }
        for (FilterSpec spec : specs) {
            if (check.shards.get(spec).size() < databases.size()) {
                throw new Refusal("A table of filter '" + spec.filter() + "' is locked, so it cannot be checked now.");
            }
            new Shards(check.shards.get(spec)).check(spec);
        }
    }

    private ServerInfo check(Database database) throws NotYet {
        try (PrimaryConnection primary = database.connect()) {
            primary.checkGrants();
            tryBinlogLogin(database, primary);
            for (FilterSpec spec : specs) {
                inspect(database, primary, spec);
            }
            return primary.server();
        } catch (SQLException | NotPrimaryException e) {
            refuseIfLasting(database, e);
            throw new NotYet(database.explain(e));
        } catch (Refusal e) {
            refuseIfLasting(database, e);
            throw new Refusal(database.explain(e));
        }
    }

    private void inspect(Database database, PrimaryConnection primary, FilterSpec spec) throws SQLException {
        try {
            shards.put(
                    spec,
                    new Shards.Shard(
                            database, FilterInspector.inspect(primary, spec, database.isOnlyServer(), List.of())));
        } catch (TableLockedException e) {
            // The other filters must not wait. The stream inspects this one later, and logs that it does.
            LOG.debug("Filter '{}' is not checked at the start.", spec.filter(), e);
        }
    }

    /** The stream itself reports any failure that a retry may mend. */
    private static void tryBinlogLogin(Database database, PrimaryConnection primary) {
        try {
            BinlogLogin.attempt(database.url(), primary);
        } catch (SQLException | IOException | Refusal e) {
            refuseIfLasting(database, e);
        }
    }

    private static void refuseIfLasting(Database database, Exception failure) {
        new PermanentErrors(database.url()).refusalFor(failure).ifPresent(refusal -> {
            throw refusal;
        });
    }
}
