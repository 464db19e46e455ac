package io.bloomgate.e2e.demo;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.demonstration.BlogStack;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlogIT {
    @AutoClose
    private static BlogStack stack;

    @BeforeAll
    static void start() throws IOException {
        Installed.orSkip(Flavour.MARIADB);
        stack = new BlogStack();
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /posts/10, '', 200",
        "GET, /posts/11, '', 404",
        "GET, /posts/-1, '', 404",
        "GET, /posts/, '', 400",
        "GET, /posts/ten, '', 400",
        "GET, /posts/9223372036854775808, '', 400",
        "GET, /ungated/posts/11, '', 404",
        "GET, /elsewhere, '', 404",
        "PUT, /posts/11, Title, 404",
        "POST, /comments/11, Nice, 404",
        "GET, /users/alice/posts/POST-10, '', 200",
        "GET, /users/Archive/posts/post-10, '', 404",
        "GET, /users/Nobody/posts/post-10, '', 404",
        "POST, /users/Nobody/posts, Title, 404",
        "POST, /users/Alice/posts, '', 400",
        "POST, /users/Alice/posts, Post 10, 400",
        "POST, /users/Alice/posts, Title, 201"
    })
    void answers(String method, String path, String body, int status) {
        assertThat(stack.blog.send(method, path, body).statusCode()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"Alice, false", "%C3%A1LICE, false", "Alicia, true", "%E7%88%B1%E4%B8%BD%E4%B8%9D, true"})
    void aNameIsTakenInEverySpelling(String name, boolean available) {
        assertThat(stack.blog.get("/users/" + name + "/available").body()).contains("\"available\":" + available);
    }

    @Test
    void aNameIsTakenAsSoonAsAnyShardHasIt() {
        assertThat(stack.blog.get("/users/BOB/available").body()).contains("true");
        stack.database.execute("INSERT INTO users_3 VALUES (3, 'bob')");
        assertThat(stack.blog.get("/users/BOB/available").body()).contains("false");
    }

    @Test
    void anEditReplacesTheCachedPost() {
        assertThat(stack.blog.get("/posts/20").body()).contains("Post 20");
        stack.blog.send("PUT", "/posts/20", "Café \"Ω\"");
        await().untilAsserted(
                        () -> assertThat(stack.blog.get("/posts/20").body()).contains("Café \\\"Ω\\\""));
    }

    @Test
    void aPageFollowsItsAuthorAndItsComments() {
        stack.database.execute(
                "INSERT INTO users_0 VALUES (4, 'Carol')", "UPDATE posts SET author_id = 4 WHERE id = 40");
        assertThat(stack.blog.get("/fresh/posts/40").body()).contains("Carol", "\"comments\":[]");

        stack.blog.send("POST", "/comments/40", "Well put");
        assertThat(stack.blog.get("/fresh/posts/40").body()).contains("Well put");
        stack.database.execute("UPDATE users_0 SET name = 'Caroline' WHERE id = 4");
        assertThat(stack.blog.get("/fresh/posts/40").body()).contains("Caroline");
    }

    @Test
    void aNewPostIsFoundByItsSlugAtOnceAndJoinsTheList() {
        assertThat(stack.blog.get("/posts").body()).contains("Post 1000000").doesNotContain("Hot news");
        assertThat(stack.blog.get("/users/Alice/posts/hot-news").statusCode()).isEqualTo(404);

        stack.blog.send("POST", "/users/Alice/posts", "Hot news");

        assertThat(stack.blog.get("/users/Alice/posts/hot-news").body()).contains("Hot news");
        await().until(() -> stack.blog.get("/posts").body().contains("Hot news"));
    }

    @Test
    void aPostThatCannotBeLoadedInTimeIsUnavailableRatherThanMissing() throws SQLException {
        try (Connection locker = stack.database.connect();
                Statement session = locker.createStatement()) {
            session.execute("LOCK TABLES posts WRITE");
            assertThat(stack.blog.get("/posts/30").statusCode()).isEqualTo(503);
        }
    }
}
