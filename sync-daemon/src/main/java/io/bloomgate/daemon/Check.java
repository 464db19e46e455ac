package io.bloomgate.daemon;

import com.google.common.base.Throwables;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.Source;
import io.bloomgate.daemon.inspect.Database;
import io.bloomgate.daemon.inspect.Inspector;
import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Server;
import io.bloomgate.daemon.inspect.Shards;
import io.bloomgate.daemon.publish.Leadership;
import io.bloomgate.daemon.publish.RedisLink;
import io.bloomgate.daemon.publish.RedisOptionsCapture;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** Tries all that a start would, and goes on after a problem. It changes nothing, so a daemon may be running. */
@Singleton
public class Check {
    /** What was tried, and what is wrong with it if it did not pass. */
    public record Finding(boolean passed, String subject, String text) {}

    private final Database database;
    private final List<Source> sources;
    private final Vertx vertx;
    private final RedisOptionsCapture redisOptions;
    private final List<Finding> findings = new ArrayList<>();

    private @Nullable Server server;

    private interface Step {
        String run() throws SQLException;
    }

    Check(Settings settings, Config config, DataSource dataSource, Vertx vertx, RedisOptionsCapture redisOptions) {
        DatabaseUrl url = new DatabaseUrl(config);
        this.database = new Database(dataSource, url, settings.primaryReplicates());
        this.sources = Source.all(settings, url);
        this.vertx = vertx;
        this.redisOptions = redisOptions;
    }

    public List<Finding> run() {
        checkDatabase();
        attempt("redis", this::checkRedis);
        return List.copyOf(findings);
    }

    private void checkDatabase() {
        try (Primary primary = database.connect()) {
            server = primary.server();
            findings.add(
                    new Finding(true, "database", database.url().address() + " is a primary that logs whole rows"));
            attempt("grants", () -> {
                primary.checkGrants();
                return "the account may follow the binlog";
            });
            for (Source source : sources) {
                attempt("filter " + source.filter(), () -> {
                    Shards shards = Inspector.inspect(primary, source, List.of());
                    int tables = shards.tables().size();
                    return source + ": " + shards.encoding().kind() + " keys in " + tables
                            + (tables == 1 ? " table" : " tables") + " of "
                            + shards.tables().stream()
                                    .map(table -> table.name().schema())
                                    .distinct()
                                    .collect(Collectors.joining(", "));
                });
            }
        } catch (SQLException | Refusal e) {
            findings.add(new Finding(false, "database", database.explain(e)));
        }
    }

    private String checkRedis() {
        try (RedisLink redis = new RedisLink(
                vertx, redisOptions.options(), sources.get(0).layout().prefix())) {
            if (server == null) {
                redis.run(new ScriptCall(Script.OBSERVE)
                                .key(sources.get(0).layout().state(0)))
                        .join();
            } else {
                new Leadership(redis, sources, database.address(), server.identity()).checkOwners();
            }
            return "it answers, and runs scripts";
        } catch (CompletionException e) {
            throw new Refusal(Throwables.getRootCause(e).getMessage()
                    + ". Check quarkus.redis.hosts and quarkus.redis.password.");
        }
    }

    private void attempt(String subject, Step step) {
        try {
            findings.add(new Finding(true, subject, step.run()));
        } catch (SQLException | Refusal e) {
            String problem = database.explain(e);
            if (findings.stream().noneMatch(earlier -> earlier.text().equals(problem))) {
                findings.add(new Finding(false, subject, problem));
            }
        }
    }
}
