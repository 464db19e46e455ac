package io.bloomgate.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The blog's HTTP interface. A request's body is the title.
 *
 * <pre>
 * GET  /posts/{id}           read through the gate
 * GET  /ungated/posts/{id}   read straight from the table, for comparison
 * POST /posts                publish
 * PUT  /posts/{id}           edit
 * </pre>
 */
final class PostRoutes implements HttpHandler {
    private static final Logger log = LoggerFactory.getLogger(PostRoutes.class);
    private static final ObjectMapper JSON = new ObjectMapper();

    private final GatedCache<Long, Post> posts;
    private final PostRepository repository;

    PostRoutes(GatedCache<Long, Post> posts, PostRepository repository) {
        this.posts = posts;
        this.repository = repository;
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        Reply reply;
        try {
            reply = route(exchange);
        } catch (BadRequest e) {
            reply = Reply.error(400, e.advice);
        } catch (OverloadException | DeadlineException e) {
            // The post may exist, so this must not become a 404.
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

    private Reply route(HttpExchange exchange) throws IOException, SQLException {
        String request =
                exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
        if (request.equals("POST /posts")) {
            return new Reply(201, repository.publish(title(exchange)));
        }
        int idStart = request.lastIndexOf('/') + 1;
        String id = request.substring(idStart);
        return switch (request.substring(0, idStart)) {
            case "GET /posts/" -> Reply.of(posts.get(parseId(id)));
            case "GET /ungated/posts/" -> Reply.of(repository.findById(parseId(id)));
            case "PUT /posts/" -> Reply.of(repository.edit(parseId(id), title(exchange)));
            default -> Reply.error(404, "No such route");
        };
    }

    private static long parseId(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new BadRequest("The id must be a 64-bit integer");
        }
    }

    private static String title(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readNBytes(Post.MAX_TITLE_LENGTH + 1);
        if (body.length == 0 || body.length > Post.MAX_TITLE_LENGTH) {
            throw new BadRequest("The body must be a title of 1 to " + Post.MAX_TITLE_LENGTH + " bytes");
        }
        return new String(body, UTF_8);
    }

    private record Reply(int status, Object body) {
        static Reply of(Optional<Post> post) {
            return post.map(found -> new Reply(200, found)).orElseGet(() -> error(404, "No such post"));
        }

        static Reply error(int status, String message) {
            return new Reply(status, Map.of("error", message));
        }
    }

    private static final class BadRequest extends RuntimeException {
        final String advice;

        BadRequest(String advice) {
            super(advice);
            this.advice = advice;
        }
    }
}
