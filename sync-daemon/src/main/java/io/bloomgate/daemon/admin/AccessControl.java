package io.bloomgate.daemon.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.daemon.config.HttpAddress;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Decides on every request, ahead of all routes. A path that it does not know needs as much as a command does.
 *
 * <p>Another site's page can reach loopback in three ways. Its own requests carry its {@code Origin}, or are marked by
 * {@code Sec-Fetch-Site}. After DNS rebinding they pass for same-origin, but name its host. And it can frame our page,
 * which the response headers forbid.
 */
final class AccessControl implements Handler<RoutingContext> {
    /** Our page sends this header. Another origin could do so only after a preflight, which is refused. */
    private static final String PAGE_HEADER = "X-Bloomgate-Page";

    private static final String BEARER = "Bearer ";
    private static final Pattern MONITORING = Pattern.compile("/q/(metrics|health(/(live|ready|started))?)/?");
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    enum Verdict {
        ADMITTED(200, ""),
        FOREIGN_PAGE(403, "The daemon takes no requests from other web pages."),
        NOT_LOCAL(403, "Without bloomgate.admin-token, the daemon answers only at localhost or a loopback address."),
        NO_TOKEN(401, "This needs the daemon's bloomgate.admin-token, sent as Authorization: Bearer.");

        private final int status;
        private final String message;

        Verdict(int status, String message) {
            this.status = status;
            this.message = message;
        }
    }

    private final Optional<String> token;
    private final boolean exposed;

    /** An {@code exposed} listener is not on loopback, and gives health and metrics to all. */
    AccessControl(Optional<String> token, boolean exposed) {
        this.token = token;
        this.exposed = exposed;
    }

    @Override
    public void handle(RoutingContext context) {
        HttpServerRequest request = context.request();
        HttpServerResponse response = context.response()
                .putHeader("Content-Security-Policy", POLICY)
                .putHeader("X-Frame-Options", "DENY")
                .putHeader("X-Content-Type-Options", "nosniff")
                .putHeader("Cross-Origin-Resource-Policy", "same-origin")
                .putHeader("Referrer-Policy", "same-origin")
                .putHeader("Cache-Control", "no-store");
        HostAndPort host = request.authority();
        Verdict verdict = judge(
                Objects.requireNonNullElse(request.connection().remoteAddress().hostAddress(), ""),
                host == null ? HostAndPort.authority("") : host,
                context.normalizedPath(),
                request.headers());
        if (verdict == Verdict.ADMITTED) {
            context.next();
            return;
        }
        if (verdict == Verdict.NO_TOKEN) {
            response.putHeader("WWW-Authenticate", "Bearer");
        }
        response.setStatusCode(verdict.status)
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .end(verdict.message);
    }

    Verdict judge(String peer, HostAndPort host, String path, MultiMap headers) {
        // No other page knows the token, and a proxy that ends TLS may change the host.
        if (hasToken(headers)) {
            return Verdict.ADMITTED;
        }
        boolean local = HttpAddress.isLoopback(peer) && HttpAddress.isLoopback(host.host());
        if (PageRoutes.isPageFile(path)) {
            // The files hold no data, and a link on another site may lead to them.
            return local || token.isPresent() ? Verdict.ADMITTED : Verdict.NOT_LOCAL;
        }
        boolean foreign = isFromAnotherPage(host, headers);
        if (!foreign && (local || exposed) && MONITORING.matcher(path).matches()) {
            return Verdict.ADMITTED;
        }
        if (token.isPresent()) {
            return Verdict.NO_TOKEN;
        }
        if (foreign) {
            return Verdict.FOREIGN_PAGE;
        }
        return local ? Verdict.ADMITTED : Verdict.NOT_LOCAL;
    }

    private boolean hasToken(MultiMap headers) {
        String given = Objects.requireNonNullElse(headers.get("Authorization"), "");
        return token.isPresent()
                && given.regionMatches(true, 0, BEARER, 0, BEARER.length())
                // The comparison's time depends only on the length of its first argument, so it leaks nothing.
                && MessageDigest.isEqual(
                        given.substring(BEARER.length()).getBytes(UTF_8),
                        token.get().getBytes(UTF_8));
    }

    private static boolean isFromAnotherPage(HostAndPort host, MultiMap headers) {
        String site = headers.get("Sec-Fetch-Site");
        if (site != null && !site.equals("same-origin") && !site.equals("none")) {
            return true;
        }
        String origin = headers.get("Origin");
        String own = "https?://" + Pattern.quote(host.port() < 0 ? host.host() : host.host() + ":" + host.port());
        return origin != null && !(origin.matches(own) && headers.contains(PAGE_HEADER));
    }
}
