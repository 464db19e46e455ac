package io.bloomgate.example;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What goes by a user's name.
 *
 * <pre>
 * GET  /users/{name}/available       a free name costs no query on any shard
 * GET  /users/{name}/posts/{slug}    nor does a made-up slug
 * POST /users/{name}/posts           publish; the body is the title
 * </pre>
 */
final class UserRoutes extends JsonRoutes {
    private static final Pattern PATH = Pattern.compile("(\\w+) /users/([^/]+)(/\\w+/?)([^/]*)");

    private final Caches caches;
    private final PostRepository repository;

    UserRoutes(Caches caches, PostRepository repository) {
        this.caches = caches;
        this.repository = repository;
    }

    @Override
    Reply route(String request, HttpExchange exchange) throws IOException, SQLException {
        Matcher path = PATH.matcher(request);
        if (!path.matches()) {
            return Reply.NOT_FOUND;
        }
        String name = path.group(2);
        return switch (path.group(1) + " " + path.group(3)) {
            case "GET /available" ->
                new Reply(200, Map.of("available", !caches.userIds().exists(name)));
            case "GET /posts/" ->
                Reply.of(caches.userIds()
                        .get(name)
                        .flatMap(author -> caches.postIds().get(new Post.Address(author, path.group(4))))
                        .flatMap(caches.posts()::get));
            case "POST /posts" -> publish(name, text(exchange));
            default -> Reply.NOT_FOUND;
        };
    }

    private Reply publish(String name, String title) throws SQLException {
        Long author = caches.userIds().get(name).orElse(null);
        return author == null ? Reply.NOT_FOUND : new Reply(201, Map.of("id", repository.publish(author, title)));
    }
}
