package com.example;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Optional;

final class Posts {
    record Post(String title, LocalDate published) {}

    record Reply(int status, String body) {}

    private final GatedCache<Long, Post> cache = Bloomgate.builder(System.getenv("REDIS_URL"))
            .unconfirmedLoadsPerSecond(0)
            .connect()
            .cache("plain-pages", Long.class, Post.class)
            .filter("posts")
            .build(Posts::load);

    Reply reply(long id) {
        try {
            return cache.get(id).map(post -> new Reply(200, post.title())).orElse(new Reply(404, ""));
        } catch (OverloadException | DeadlineException busy) {
            return new Reply(503, "");
        }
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
}
