package io.bloomgate.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import java.io.IOException;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends replies as JSON, and turns exceptions into statuses. */
abstract class JsonRoutes implements HttpHandler {
    private static final Logger log = LoggerFactory.getLogger(JsonRoutes.class);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MAX_TEXT_BYTES = 200;

    /** {@code request} is the method and the decoded path. */
    abstract Reply route(String request, HttpExchange exchange) throws IOException, SQLException;

    static String text(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readNBytes(MAX_TEXT_BYTES + 1);
        if (body.length == 0 || body.length > MAX_TEXT_BYTES) {
            throw new BadRequest("The body must be a text of 1 to " + MAX_TEXT_BYTES + " bytes");
        }
        return new String(body, UTF_8);
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        Reply reply;
        try {
            reply = route(
                    exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath(), exchange);
        } catch (BadRequest e) {
            reply = Reply.error(400, e.advice);
        } catch (OverloadException | DeadlineException e) {
            // The row may exist, so this must not become a 404.
            exchange.getResponseHeaders().set("Retry-After", "1");
            reply = Reply.error(503, "Try again shortly");
        } catch (SQLException | RuntimeException e) {
            log.error("{} {} failed", exchange.getRequestMethod(), exchange.getRequestURI(), e);
            reply = Reply.error(500, "Internal error");
        }
        try (exchange) {
            byte[] body = (JSON.writeValueAsString(reply.body()) + "\n").getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
