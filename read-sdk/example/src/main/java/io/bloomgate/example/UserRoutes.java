package io.bloomgate.example;

import com.sun.net.httpserver.HttpExchange;
import io.bloomgate.sdk.GatedCache;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code GET /users/{name}/available}. A free name costs no query on any shard. */
final class UserRoutes extends JsonRoutes {
    private static final Pattern AVAILABLE = Pattern.compile("GET /users/(.+)/available", Pattern.DOTALL);

    private final GatedCache<String, Long> idsByName;

    UserRoutes(GatedCache<String, Long> idsByName) {
        this.idsByName = idsByName;
    }

    @Override
    Reply route(String request, HttpExchange exchange) {
        Matcher available = AVAILABLE.matcher(request);
        if (!available.matches()) {
            return Reply.error(404, "No such route");
        }
        return new Reply(
                200, Map.of("available", idsByName.get(available.group(1)).isEmpty()));
    }
}
