package io.bloomgate.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import io.bloomgate.sdk.GatedCache;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;

/**
 * The blog's posts. A request's body is the title.
 *
 * <pre>
 * GET  /posts/{id}           read through the gate
 * GET  /fresh/posts/{id}     the same, and never stale
 * GET  /ungated/posts/{id}   read straight from the table, for comparison
 * POST /posts                publish
 * PUT  /posts/{id}           edit
 * </pre>
 */
final class PostRoutes extends JsonRoutes {
    private final GatedCache<Long, Post> posts;
    private final PostRepository repository;

    PostRoutes(GatedCache<Long, Post> posts, PostRepository repository) {
        this.posts = posts;
        this.repository = repository;
    }

    @Override
    Reply route(String request, HttpExchange exchange) throws IOException, SQLException {
        if (request.equals("POST /posts")) {
            return new Reply(201, repository.publish(title(exchange)));
        }
        int idStart = request.lastIndexOf('/') + 1;
        String id = request.substring(idStart);
        return switch (request.substring(0, idStart)) {
            case "GET /posts/" -> reply(posts.get(parseId(id)));
            case "GET /fresh/posts/" -> reply(posts.fresh().get(parseId(id)));
            case "GET /ungated/posts/" -> reply(repository.findById(parseId(id)));
            case "PUT /posts/" -> reply(repository.edit(parseId(id), title(exchange)));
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

    private static Reply reply(Optional<Post> post) {
        return post.map(found -> new Reply(200, found)).orElseGet(() -> Reply.error(404, "No such post"));
    }
}
