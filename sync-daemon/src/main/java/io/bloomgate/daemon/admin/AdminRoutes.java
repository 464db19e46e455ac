package io.bloomgate.daemon.admin;

import com.google.common.net.InetAddresses;
import io.bloomgate.daemon.Daemon;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** {@code GET /status} and the commands, for this machine only, wherever health is exposed. */
@Singleton
class AdminRoutes {
    private static final int FORBIDDEN = 403;

    private final Daemon daemon;

    AdminRoutes(Daemon daemon) {
        this.daemon = daemon;
    }

    void register(@Observes Router router) {
        router.get("/status").handler(AdminRoutes::admit).handler(request -> request.json(daemon.status()));
        router.post().order(-1).handler(AdminRoutes::admit);
    }

    /** A web page's request has an Origin, or, after DNS rebinding, a foreign Host. */
    private static void admit(RoutingContext context) {
        HttpServerRequest request = context.request();
        HostAndPort host = request.authority();
        if (isLoopback(request.connection().remoteAddress().hostAddress())
                && host != null
                && isLoopback(host.host())
                && request.getHeader("Origin") == null) {
            context.next();
        } else {
            refuse(context, FORBIDDEN, "The daemon takes commands only on its own machine, at a loopback address.");
        }
    }

    private static boolean isLoopback(String host) {
        String address = host.replaceAll("[\\[\\]]", "");
        return host.equals("localhost")
                || (InetAddresses.isInetAddress(address)
                        && InetAddresses.forString(address).isLoopbackAddress());
    }

    private static void refuse(RoutingContext context, int status, String message) {
        context.response()
                .setStatusCode(status)
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .putHeader("X-Content-Type-Options", "nosniff")
                .end(message);
    }
}
