package io.bloomgate.daemon.admin;

import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.operate.StatusReader;
import jakarta.inject.Singleton;
import java.util.Locale;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;

/** Up while fences confirm all of the daemon's filters, or it stands by. */
@Readiness
@Singleton
class FiltersReady implements HealthCheck {
    private final StatusReader statusReader;

    FiltersReady(StatusReader statusReader) {
        this.statusReader = statusReader;
    }

    @Override
    public HealthCheckResponse call() {
        Status status = statusReader.read();
        HealthCheckResponseBuilder response =
                HealthCheckResponse.named("filters").status(status.ready());
        status.filters()
                .forEach(filter ->
                        response.withData(filter.name(), filter.state().name().toLowerCase(Locale.ROOT)));
        // The mistake is a reader's, and this daemon still serves, so it stays ready.
        status.filters()
                .forEach(filter -> filter.doubtedCaches()
                        .forEach(doubted -> response.withData(
                                filter.name() + ": doubted cache " + doubted.cache(), doubted.reason())));
        return response.build();
    }
}
