package com.example;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Optional;

/** The SDK on the Netty of Quarkus, called from its event loop. */
@Singleton
public class App {
    record Post(String title, LocalDate published) {}

    private final Bloomgate gate = Bloomgate.builder(System.getenv("REDIS_URL"))
            .unconfirmedLoadsPerSecond(0)
            .connect();

    void addRoutes(@Observes Router router) {
        GatedCache<Long, Post> posts = gate.cache("quarkus-pages", Long.class, Post.class)
                .filter("posts")
                .build(App::load);
        router.get("/posts/:id")
                .handler(request -> posts.getAsync(Long.valueOf(request.pathParam("id")))
                        .thenAccept(post -> reply(request.response(), post))
                        .exceptionally(failure -> {
                            Throwable cause = failure.getCause();
                            request.fail(
                                    cause instanceof OverloadException || cause instanceof DeadlineException
                                            ? 503
                                            : 500);
                            return null;
                        }));
    }

    private static void reply(HttpServerResponse response, Optional<Post> post) {
        response.setStatusCode(post.isPresent() ? 200 : 404)
                .end(post.map(Post::title).orElse(""));
    }

    private static Optional<Post> load(long id) throws SQLException {
        try (Connection connection = DriverManager.getConnection(
                        System.getenv("DB_URL"), System.getenv("DB_USER"), System.getenv("DB_PASSWORD"));
                PreparedStatement query =
                        connection.prepareStatement("SELECT title, published FROM posts WHERE id = ?")) {
            query.setLong(1, id);
            ResultSet row = query.executeQuery();
            return row.next()
                    ? Optional.of(new Post(row.getString(1), row.getObject(2, LocalDate.class)))
                    : Optional.empty();
        }
    }

    @PreDestroy
    void close() {
        gate.close();
    }
}
