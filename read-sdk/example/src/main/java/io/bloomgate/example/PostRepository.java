package io.bloomgate.example;

import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The writes know nothing of Bloomgate: the daemon sees them in the binlog. */
record PostRepository(Sql sql, UserRepository users) {
    private static final int LATEST = 20;
    private static final int COMMENTS_SHOWN = 100;

    private record Row(long authorId, String slug, String title) {}

    Optional<Post> findById(long id) throws SQLException {
        Row post = sql.first(
                        row -> new Row(row.getLong(1), row.getString(2), row.getString(3)),
                        "SELECT author_id, slug, title FROM posts WHERE id = ?",
                        id)
                .orElse(null);
        if (post == null) {
            return Optional.empty();
        }
        List<String> comments = sql.all(
                row -> row.getString(1),
                "SELECT body FROM comments WHERE post_id = ? ORDER BY id DESC LIMIT " + COMMENTS_SHOWN,
                id);
        return Optional.of(new Post(
                id, post.slug, post.title, users.findName(post.authorId).orElse("Unknown"), comments));
    }

    Optional<Long> findIdAt(Post.Address address) throws SQLException {
        return sql.first(
                row -> row.getLong(1),
                "SELECT id FROM posts WHERE author_id = ? AND slug = ?",
                address.authorId(),
                address.slug());
    }

    List<Post.Headline> latest() throws SQLException {
        return sql.all(
                row -> new Post.Headline(row.getLong(1), row.getString(2)),
                "SELECT id, title FROM posts ORDER BY id DESC LIMIT " + LATEST);
    }

    /** Returns its id. */
    long publish(long authorId, String title) throws SQLException {
        String slug = title.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]+", "-");
        try {
            return sql.insert("INSERT INTO posts (author_id, slug, title) VALUES (?, ?, ?)", authorId, slug, title)
                    .orElseThrow();
        } catch (SQLIntegrityConstraintViolationException e) {
            throw new BadRequest("This author has a post with that title already");
        }
    }

    boolean edit(long id, String title) throws SQLException {
        return sql.update("UPDATE posts SET title = ? WHERE id = ?", title, id);
    }

    boolean comment(long id, String body) throws SQLException {
        return sql.insert("INSERT INTO comments (post_id, body) SELECT id, ? FROM posts WHERE id = ?", body, id)
                .isPresent();
    }
}
