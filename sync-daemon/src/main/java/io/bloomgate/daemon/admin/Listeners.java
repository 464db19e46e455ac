package io.bloomgate.daemon.admin;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.config.HttpAddress;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Settings;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import io.prometheus.client.exporter.common.TextFormat;
import io.quarkus.vertx.http.runtime.filters.Filters;
import io.smallrye.health.SmallRyeHealth;
import io.smallrye.health.SmallRyeHealthReporter;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.eclipse.microprofile.config.Config;

/**
 * Puts the {@link AccessControl} before Quarkus's listener, and opens the optional second one. Quarkus's management
 * interface cannot be that: it is switched on at build time, and takes health and metrics off the main port.
 */
@Singleton
class Listeners {
    /** Runs ahead of Quarkus's own filters, of which CORS is the first. */
    private static final int ACCESS_CONTROL_PRIORITY = 10_000;

    void guard(@Observes Filters filters, Settings settings, Config config) {
        boolean exposed = HttpAddress.isExposed(config) && settings.adminToken().isPresent();
        filters.register(new AccessControl(settings.adminToken(), exposed), ACCESS_CONTROL_PRIORITY);
    }

    void open(
            @Observes Daemon.Starting starting,
            Settings settings,
            Config config,
            Vertx vertx,
            SmallRyeHealthReporter health,
            PrometheusMeterRegistry metrics) {
        // Check again, since Quarkus has more sources of settings than the file and the environment.
        HttpAddress.checkLocked(config, settings);
        settings.monitoringAddress()
                .map(HttpAddress::parseMonitoring)
                .ifPresent(address -> listen(vertx, address, monitoringRoutes(vertx, address, health, metrics)));
    }

    private static Router monitoringRoutes(
            Vertx vertx, HostAndPort address, SmallRyeHealthReporter health, PrometheusMeterRegistry metrics) {
        Router router = Router.router(vertx);
        router.route().handler(new AccessControl(Optional.empty(), !HttpAddress.isLoopback(address.getHost())));
        router.get("/q/metrics")
                .blockingHandler(context -> context.response()
                        .putHeader("Content-Type", TextFormat.CONTENT_TYPE_004)
                        .end(metrics.scrape()));
        Map.<String, Supplier<SmallRyeHealth>>of(
                        "/q/health", health::getHealth,
                        "/q/health/live", health::getLiveness,
                        "/q/health/ready", health::getReadiness,
                        "/q/health/started", health::getStartup)
                .forEach((path, check) -> router.get(path).blockingHandler(context -> {
                    SmallRyeHealth result = check.get();
                    context.response()
                            .setStatusCode(result.isDown() ? 503 : 200)
                            .putHeader("Content-Type", "application/json")
                            .end(result.getPayload().toString());
                }));
        return router;
    }

    private static void listen(Vertx vertx, HostAndPort address, Router router) {
        try {
            vertx.createHttpServer()
                    .requestHandler(router)
                    .listen(address.getPort(), address.getHost())
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw new Refusal("Cannot listen on " + address + " ("
                    + Throwables.getRootCause(e).getMessage()
                    + "). Change bloomgate.monitoring-address.");
        }
    }
}
