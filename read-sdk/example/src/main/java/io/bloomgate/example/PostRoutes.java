package io.bloomgate.example;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * The blog's posts. A request's body is a title or a comment.
 *
 * <pre>
 * GET  /posts                 the latest
 * GET  /posts/{id}            read through the gate
 * GET  /fresh/posts/{id}      the same, and never stale
 * GET  /ungated/posts/{id}    read straight from the tables, for comparison
 * PUT  /posts/{id}            edit
 * POST /comments/{post id}    comment
 * </pre>
 */
final class PostRoutes extends JsonRoutes {
    private final Caches caches;
    private final PostRepository repository;

    PostRoutes(Caches caches, PostRepository repository) {
        this.caches = caches;
        this.repository = repository;
    }

    @Override
    Reply route(String request, HttpExchange exchange) throws IOException, SQLException {
        if (request.equals("GET /posts")) {
            return new Reply(200, caches.lists().get("latest").orElse(List.of()));
        }
        int idStart = request.lastIndexOf('/') + 1;
        String id = request.substring(idStart);
        return switch (request.substring(0, idStart)) {
            case "GET /posts/" -> Reply.of(caches.posts().get(parseId(id)));
            case "GET /fresh/posts/" -> Reply.of(caches.posts().fresh().get(parseId(id)));
            case "GET /ungated/posts/" -> Reply.of(repository.findById(parseId(id)));
            case "PUT /posts/" -> written(repository.edit(parseId(id), text(exchange)));
            case "POST /comments/" -> written(repository.comment(parseId(id), text(exchange)));
            default -> Reply.NOT_FOUND;
        };
    }

    private static long parseId(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new BadRequest("The id must be a 64-bit integer");
        }
    }

    private static Reply written(boolean postExists) {
        return postExists ? new Reply(200, Map.of("saved", true)) : Reply.NOT_FOUND;
    }
}
