package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.OK;
import static io.bloomgate.daemon.operate.check.Finding.Level.PROBLEM;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.bloomgate.daemon.Deployment;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.lead.RedisLeases;
import io.bloomgate.daemon.redis.RedisErrors;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.source.debezium.BinlogLogin;
import io.bloomgate.daemon.source.schema.FilterInspector;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.Hosting;
import io.bloomgate.daemon.source.server.PermanentErrors;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Tables;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Tries all that a start would, and goes on after a problem. It changes nothing, so a daemon may be running. */
@Singleton
public class Check {
    /** {@code passed}: no finding is a problem. */
    public record Report(boolean passed, List<Finding> findings, List<Forecast> filters) {}

    private final Settings settings;
    private final List<Database> databases;
    private final ListMultimap<FilterSpec, Shards.Shard> shards = ArrayListMultimap.create();
    private final Map<FilterSpec, Long> rows = new LinkedHashMap<>();
    private final List<FilterSpec> specs;
    private final Deployment deployment;
    private final List<Finding> findings = new ArrayList<>();
    private final List<Forecast> forecasts = new ArrayList<>();

    private @Nullable ServerInfo server;

    /** The server that is being checked. */
    private Database database;

    private interface Step {
        void run() throws SQLException;
    }

    Check(Deployment deployment) {
        this.deployment = deployment;
        this.settings = deployment.settings;
        this.databases = deployment.databases;
        this.database = databases.get(0);
        this.specs = deployment.specs;
    }

    public Report run() {
        for (Database each : databases) {
            database = each;
            require("database", this::checkDatabase);
        }
        database = databases.get(0);
        specs.forEach(this::checkAcrossServers);
        require("redis", this::checkRedis);
        if (!forecasts.isEmpty()) {
            findings.addAll(Forecast.describe(forecasts, settings));
        }
        return new Report(
                findings.stream().noneMatch(finding -> finding.level() == PROBLEM),
                List.copyOf(findings),
                List.copyOf(forecasts));
    }

    private void checkDatabase() throws SQLException {
        try (PrimaryConnection primary = database.connect()) {
            server = database.equals(databases.get(0)) ? primary.server() : server;
            findings.add(OK.about(
                    "database",
                    "%s is a primary that logs whole rows",
                    database.url().address()));
            advise("database", () -> {
                ServerAdvice advice = new ServerAdvice(primary);
                findings.addAll(advice.excessGrants());
                findings.add(new RetentionAdvice(primary.connection(), Hosting.of(primary.connection())).finding());
                findings.add(advice.replicas(settings.primaryReplicates()));
            });
            // This comes after the advice, which would count this login as a replica.
            require("grants", () -> {
                primary.checkGrants();
                findings.add(OK.about("grants", "the account may follow the binlog"));
                require("binlog login", () -> checkBinlogLogin(primary));
            });
            database.replicas().forEach(replica -> findings.add(ReplicaCheck.of(replica, primary)));
            for (FilterSpec spec : specs) {
                require("filter " + spec.filter(), () -> checkFilter(primary, spec));
            }
        }
    }

    private void checkBinlogLogin(PrimaryConnection primary) throws SQLException {
        try {
            BinlogLogin.attempt(database.url(), primary);
            findings.add(OK.about("binlog login", "the server sends its binlog to the stream's own client"));
        } catch (IOException e) {
            throw new PermanentErrors(database.url())
                    .refusalFor(e)
                    .orElse(new Refusal("SQL works, but the stream's own client failed (" + RootCause.of(e)
                            + "). If a proxy stands between, it must pass replication through."));
        }
    }

    private void checkFilter(PrimaryConnection primary, FilterSpec spec) throws SQLException {
        String subject = "filter " + spec.filter();
        FilterSchema inspection = FilterInspector.inspect(primary, spec, database.isOnlyServer(), List.of());
        shards.put(spec, new Shards.Shard(database, inspection));
        TableAdvice advice = new TableAdvice(primary, inspection, subject);
        findings.add(OK.about(subject, "%s", database.about(spec + ": " + advice.summary())));
        advice.matchedTables(spec).ifPresent(findings::add);
        advise(subject, () -> {
            if (spec.gate()) {
                advice.missingIndex().ifPresent(findings::add);
                rows.merge(spec, advice.rows(), Long::sum);
            }
            findings.addAll(advice.cascades());
            findings.addAll(new JoinAdvice(database, primary, inspection, spec, settingsOf(spec), subject).findings());
        });
    }

    private void checkAcrossServers(FilterSpec spec) {
        if (shards.get(spec).size() == databases.size()) {
            try {
                new Shards(shards.get(spec)).check(spec);
            } catch (Refusal e) {
                findings.add(new Finding(PROBLEM, "filter " + spec.filter(), String.valueOf(e.getMessage())));
            }
        }
        if (rows.containsKey(spec)) {
            forecasts.add(Forecast.of(spec, settingsOf(spec), rows.get(spec)));
        }
    }

    private Settings.FilterSettings settingsOf(FilterSpec spec) {
        return Objects.requireNonNull(settings.filters().get(spec.filter()));
    }

    private void checkRedis() {
        try (RedisLink redis = deployment.connectToRedis()) {
            if (server == null) {
                redis.run(new ScriptCall(Script.OBSERVE)
                                .key(Tables.layout(settings.keyPrefix()).state(Tables.PARTITION)))
                        .join();
            } else {
                new RedisLeases(redis, settings.keyPrefix(), specs, database, server.identity()).checkOwners();
            }
            findings.add(OK.about("redis", "it answers, and runs scripts"));
            redis.shards().join().forEach(shard -> findings.addAll(new RedisAdvice(shard, forecasts).findings()));
        } catch (CompletionException e) {
            String error = RootCause.of(e);
            throw new Refusal(
                    RedisErrors.isRefusal(error) ? RedisErrors.explain(error) : error + ". Check quarkus.redis.hosts.");
        }
    }

    private void require(String subject, Step step) {
        try {
            step.run();
        } catch (SQLException | Refusal e) {
            String problem = new PermanentErrors(database.url())
                    .refusalFor(e)
                    .map(Refusal::getMessage)
                    .orElse(database.explain(e));
            if (findings.stream().noneMatch(earlier -> earlier.text().equals(problem))) {
                findings.add(new Finding(PROBLEM, subject, problem));
            }
        }
    }

    /** Runs a step whose failure is only advice, since the daemon itself never runs those queries. */
    private void advise(String subject, Step step) {
        try {
            step.run();
        } catch (SQLException e) {
            findings.add(ADVICE.about(subject, "not all could be checked. %s", database.explain(e)));
        }
    }
}
