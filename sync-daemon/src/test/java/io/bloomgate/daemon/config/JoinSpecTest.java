package io.bloomgate.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Collections2;
import com.google.common.collect.Lists;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JoinSpecTest {
    private static final DatabaseUrl URL = new DatabaseUrl(new SmallRyeConfigBuilder()
            .withDefaultValue("quarkus.datasource.jdbc.url", "jdbc:mysql://127.0.0.1/blog")
            .withDefaultValue("quarkus.datasource.username", "bloomgate")
            .build());

    @Test
    void neitherTheOrderOfJoinsNorTheirSidesCount() {
        List<String> joins = List.of(
                "users.id=posts.author", "orgs.id=users.org", "comments.post=posts.id", "users.id=comments.user");
        for (List<String> order : Collections2.permutations(joins)) {
            for (int flipped = 0; flipped < 1 << order.size(); flipped++) {
                List<String> written = new ArrayList<>();
                for (String join : order) {
                    written.add((flipped >> written.size() & 1) == 0 ? join : join.replaceAll("(.*)=(.*)", "$2=$1"));
                }
                assertThat(paths(written))
                        .containsExactlyInAnyOrder(
                                "users",
                                "users orgs",
                                "users comments",
                                "comments",
                                "comments users",
                                "comments users orgs");
            }
        }
    }

    @Test
    void aTableThatIsJoinedTwiceDoesNotLeadBack() {
        assertThat(paths(List.of("posts.author=users.id", "posts.editor=users.id")))
                .containsExactly("users", "users");
    }

    @Test
    void aSelfJoinIsFollowedOnceEachWayUnlessItHasAnArrow() {
        assertThat(paths(List.of("posts.parent=posts.id"))).containsExactly("posts", "posts");
        assertThat(paths(List.of("posts.parent->posts.id", "users.id=posts.author")))
                .containsExactly("posts", "posts users", "users");
    }

    @Test
    void anArrowRulesTheOtherWayOut() {
        assertThat(paths(List.of("users.id=posts.author", "comments.post=posts.id", "comments.user->users.id")))
                .containsExactly("users", "comments", "comments users");
        assertThatThrownBy(() -> paths(List.of("users.id->posts.author"))).hasMessageContaining("point arrows away");
    }

    @Test
    void tooManyCirclesAreRefused() {
        List<String> joins = IntStream.range(0, 12)
                .mapToObj(nth -> "posts.c" + nth + "=posts.id")
                .toList();
        assertThatThrownBy(() -> paths(joins)).hasMessageContaining("more than 256 paths");
    }

    /** The tables along each. */
    private static List<String> paths(List<String> written) {
        return Lists.transform(
                JoinSpec.all("joins", written, List.of(TablePattern.of("table", "posts", URL)), URL),
                JoinSpecTest::tables);
    }

    private static String tables(JoinSpec path) {
        return (path.onward() == null ? "" : tables(path.onward()) + " ")
                + path.table().table().text();
    }
}
