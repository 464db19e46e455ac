package io.bloomgate.e2e.joins;

import com.google.common.base.Joiner;
import io.bloomgate.testkit.Database;
import java.util.List;
import java.util.Random;

/** Posts with an author, an editor, comments by users, and tags. It makes seeded writes to all of them. */
final class Schema {
    static final int POSTS = 30;
    static final int USERS = 12;
    static final List<String> SLUGS = List.of("home", "HOME ", "hôme", "news", "1", "");

    private static final int TAGS = 6;
    private static final int COMMENTS = 60;

    /** In no order, with users on three paths, and with a self-join. */
    static final String JOINS = "tags.name=post_tags.tag, posts.author_id=users.id, posts.editor_id=users.id,"
            + " comments.post_id=posts.id, post_tags.post_id=posts.id, guests.id=comments.guest_id,"
            + " comments.user_id=users.id, posts.parent_id->posts.id";

    /** The whole page of each post that the condition after it finds. */
    static final String PAGE = """
            SELECT CONCAT_WS('|', p.id, p.title,
              (SELECT name FROM users WHERE id = p.author_id),
              (SELECT name FROM users WHERE id = p.editor_id),
              (SELECT GROUP_CONCAT(c.body, ':', COALESCE(g.name, '') ORDER BY c.id)
                FROM comments c LEFT JOIN guests g ON g.id = c.guest_id WHERE c.post_id = p.id),
              (SELECT GROUP_CONCAT(u.name ORDER BY c.id)
                FROM comments c JOIN users u ON u.id = c.user_id WHERE c.post_id = p.id),
              (SELECT CONCAT_WS(':', q.title, u.name)
                FROM posts q LEFT JOIN users u ON u.id = q.author_id WHERE q.id = p.parent_id),
              (SELECT GROUP_CONCAT(t.colour ORDER BY t.colour)
                FROM post_tags l JOIN tags t ON t.name = l.tag WHERE l.post_id = p.id))
            FROM posts p WHERE\s""";

    private final Random random;
    private int version;

    Schema(long seed) {
        random = new Random(seed);
    }

    static void create(Database database) {
        database.execute(
                "ALTER DATABASE COLLATE utf8mb4_general_ci",
                "USE blog",
                "CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), seen INT NOT NULL DEFAULT 0)",
                "CREATE TABLE guests (id INT PRIMARY KEY, name VARCHAR(20))",
                "CREATE TABLE tags (name VARCHAR(20) PRIMARY KEY, colour VARCHAR(20))",
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, title VARCHAR(20), author_id BIGINT, editor_id INT,"
                        + " slug VARCHAR(20), parent_id BIGINT, KEY (parent_id), UNIQUE KEY (author_id, slug), KEY (editor_id),"
                        + " FOREIGN KEY (editor_id) REFERENCES users (id) ON DELETE SET NULL)",
                "CREATE TABLE comments (id INT PRIMARY KEY, post_id BIGINT, guest_id INT, body VARCHAR(20), user_id INT, KEY (user_id),"
                        + " FOREIGN KEY (guest_id) REFERENCES guests (id) ON DELETE CASCADE)",
                "CREATE TABLE post_tags (post_id BIGINT, tag VARCHAR(20), PRIMARY KEY (post_id, tag), KEY (tag))");
    }

    /** One that would break a constraint does nothing. */
    String nextWrite() {
        String text = "'v" + ++version + "'";
        int post = random.nextInt(POSTS);
        int user = random.nextInt(USERS);
        int comment = random.nextInt(COMMENTS);
        List<String> additions = List.of(
                insert("users (id, name)", user, text),
                insert("guests", user, text),
                insert("tags", tag(), text),
                insert(
                        "posts",
                        post,
                        text,
                        orNull(USERS),
                        orNull(USERS),
                        slug(),
                        random.nextInt(4) == 0 ? orNull(POSTS) : "NULL"),
                insert("comments", comment, post, orNull(USERS), text, random.nextInt(4) == 0 ? user : "NULL"),
                insert("post_tags", post, tag()));
        List<String> changes = List.of(
                update("users", "name = " + text, user),
                update("users", "id = " + random.nextInt(USERS), user),
                update("guests", "name = " + text, user),
                update("posts", "title = " + text, post),
                update("posts", "id = " + random.nextInt(POSTS), post),
                update("posts", "author_id = " + orNull(USERS), post),
                update("posts", "parent_id = " + orNull(POSTS), post),
                update("posts", "slug = " + slug(), post),
                update("comments", "body = " + text, comment),
                update("comments", "post_id = " + orNull(POSTS), comment),
                update("comments", "guest_id = " + orNull(USERS), comment),
                "UPDATE tags SET colour = " + text + " WHERE name = " + tag(),
                "UPDATE IGNORE tags SET name = " + tag() + " WHERE name = " + tag(),
                "UPDATE IGNORE post_tags SET tag = " + tag() + " WHERE post_id = " + post,
                "DELETE FROM users WHERE id = " + user,
                "DELETE FROM guests WHERE id = " + user,
                "DELETE FROM posts WHERE id = " + post,
                "DELETE FROM comments WHERE id = " + comment,
                "DELETE FROM tags WHERE name = " + tag(),
                "DELETE FROM post_tags WHERE post_id = " + post);
        List<String> kind = random.nextBoolean() ? additions : changes;
        return kind.get(random.nextInt(kind.size()));
    }

    private static String insert(String table, Object... values) {
        return "INSERT IGNORE INTO " + table + " VALUES (" + Joiner.on(", ").join(values) + ")";
    }

    private static String update(String table, String change, int id) {
        return "UPDATE IGNORE " + table + " SET " + change + " WHERE id = " + id;
    }

    private String orNull(int below) {
        return random.nextInt(8) == 0 ? "NULL" : String.valueOf(random.nextInt(below));
    }

    private String slug() {
        return random.nextInt(8) == 0 ? "NULL" : "'" + SLUGS.get(random.nextInt(SLUGS.size())) + "'";
    }

    /** In either letter case, which the column ignores. */
    private String tag() {
        return (random.nextBoolean() ? "'tag" : "'TAG") + random.nextInt(TAGS) + "'";
    }
}
