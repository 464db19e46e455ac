package io.bloomgate.daemon.source.reads;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Reading;
import io.bloomgate.format.Reading.Advice;
import java.util.List;
import org.junit.jupiter.api.Test;

class AdvisorTest {
    private static final String POSTS = """
            bloomgate.filters.posts.table=posts
            bloomgate.filters.posts.column=id
            """;
    private static final String JOINS = "bloomgate.filters.posts.joins=";
    private static final String WITH_AUTHOR = "select * from posts p join users u on u.id = p.author_id where p.id = ?";

    private final FakeDefinitions blog = new FakeDefinitions();

    /** Returns the advice, after it has pasted each into the settings and seen the statement covered. */
    private List<Advice> advice(String settings, String filter, String shape) {
        List<Advice> all = blog.ask(settings, filter, shape).advice();
        for (Advice advice : all) {
            Reading after = blog.ask(settings + "\n" + String.join("\n", advice.lines()), advice.filter(), shape);
            assertThat(after.uses()).extracting(Reading.Use::keyParameters).containsOnly(advice.keyParameters());
            assertThat(after.advice()).isEmpty();
        }
        return all;
    }

    private List<String> lines(String settings, String filter, String shape) {
        return advice(settings, filter, shape).stream()
                .flatMap(advice -> advice.lines().stream())
                .filter(line -> !line.startsWith("#"))
                .toList();
    }

    @Test
    void aFilterThatIgnoresColumnsIsNotAdvisedSinceTheStatementMayReadThem() {
        String settings = "bloomgate.filters.posts.table=posts\nbloomgate.filters.posts.column=id\n"
                + "bloomgate.filters.posts.ignore-columns=views";
        assertThat(advice(settings, "", "select views from posts where id = ?"))
                .singleElement()
                .satisfies(advice -> {
                    assertThat(advice.filter()).isEqualTo("posts-2");
                    assertThat(advice.lines()).last().asString().contains("# A key with no row is then rejected");
                });
    }

    @Test
    void forgottenJoinsAreAddedToTheOthers() {
        String shape = "select * from posts p left join (post_tags x join tags t on t.id = x.tag_id)"
                + " on x.post_id = p.id where p.id = ?";
        assertThat(lines(POSTS + JOINS + "users.id=posts.author_id", "posts", shape))
                .containsExactly(
                        JOINS + "users.id=posts.author_id, post_tags.post_id=posts.id, tags.id=post_tags.tag_id");
    }

    @Test
    void aSecondWayToATableGetsAnArrow() {
        String joins = JOINS + "users.id=posts.author_id, comments.post_id=posts.id";
        String commenters = "select * from comments c join users u on u.id = c.user_id where c.post_id = ?";
        String parent = "select * from posts p join posts q on q.id = p.parent_id where p.id = ?";

        assertThat(lines(POSTS + joins, "posts", commenters)).containsExactly(joins + ", comments.user_id->users.id");
        assertThat(lines(POSTS, "posts", parent)).containsExactly(JOINS + "posts.parent_id->posts.id");
    }

    @Test
    void arrowsAndSelfJoinsAreKept() {
        for (String join : List.of("posts.parent_id->posts.id", "posts.parent_id=posts.id")) {
            assertThat(lines(POSTS + JOINS + join, "posts", WITH_AUTHOR))
                    .containsExactly(JOINS + join + ", users.id=posts.author_id");
        }
    }

    @Test
    void aCacheWithNoFilterIsToldOfOneThatExists() {
        assertThat(advice(POSTS + JOINS + "users.id=posts.author_id", "", WITH_AUTHOR))
                .singleElement()
                .satisfies(advice -> {
                    assertThat(advice.keyParameters()).containsExactly(0);
                    assertThat(advice.filter()).isEqualTo("posts");
                    assertThat(advice.lines()).allMatch(line -> line.startsWith("#"));
                });
        assertThat(lines(POSTS, "", WITH_AUTHOR)).containsExactly(JOINS + "users.id=posts.author_id");
    }

    @Test
    void aNewFilterHasAGateOnlyOnAPrimaryKey() {
        assertThat(lines("", "", WITH_AUTHOR))
                .containsExactly(
                        "bloomgate.filters.posts.table=posts",
                        "bloomgate.filters.posts.column=id",
                        JOINS + "users.id=posts.author_id");
        assertThat(lines(POSTS, "", "select count(*) from posts where author_id = ?"))
                .containsExactly(
                        "bloomgate.filters.posts-by-author-id.table=posts",
                        "bloomgate.filters.posts-by-author-id.column=author_id",
                        "bloomgate.filters.posts-by-author-id.gate=false");
    }

    @Test
    void eachChoiceOfParametersHasItsAdvice() {
        String shape = "select * from orders o join items i using (shop, nr) where o.nr = ? and o.shop = ?";
        assertThat(advice("", "", shape))
                .extracting(Advice::keyParameters)
                .containsExactlyInAnyOrder(List.of(0, 1), List.of(0), List.of(1));
    }

    @Test
    void oddNamesAreQuoted() {
        blog.table("shop.old,carts", "id a.b");
        assertThat(lines("", "", "select * from shop.`old,carts` c join users u on u.id = c.`a.b` where c.id = ?"))
                .contains("bloomgate.filters.old-carts.joins=users.id=shop.`old,carts`.`a.b`");
    }

    @Test
    void nothingIsAdvisedThatWouldNotWork() {
        assertThat(advice("", "", "select * from posts p, tags t where p.id = ?"))
                .isEmpty();
        assertThat(advice(POSTS, "posts", "select * from posts where id > ?")).isEmpty();
        String unindexed = "select * from users u join users b on b.id = u.boss where u.id = ?";
        assertThat(advice("", "", unindexed)).isEmpty();
        assertThat(advice(POSTS + "bloomgate.filters.posts.ignore-columns=author_id", "posts", WITH_AUTHOR))
                .isEmpty();
    }
}
