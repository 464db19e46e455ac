package io.bloomgate.daemon.source.reads;

import static io.bloomgate.daemon.source.reads.FakeDefinitions.name;
import static io.bloomgate.daemon.source.reads.FakeDefinitions.summary;
import static io.bloomgate.daemon.source.schema.CascadingForeignKey.Action.CASCADE;
import static io.bloomgate.daemon.source.schema.CascadingForeignKey.Action.NONE;
import static io.bloomgate.daemon.source.schema.CascadingForeignKey.Action.SET_NULL;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.source.schema.TableOutline.Parent;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnswersTest {
    private static final String FILTERS = """
            bloomgate.filters.posts.table=posts
            bloomgate.filters.posts.column=id
            bloomgate.filters.posts.joins=users.id=posts.author_id
            bloomgate.filters.orders.table=t_order_*
            bloomgate.filters.orders.column=id
            """;

    private final FakeDefinitions blog = new FakeDefinitions();

    AnswersTest() {
        List.of("shop.carts", "unlogged.notes", "mysql.user", "t_order_0", "t_order_1", "order")
                .forEach(table -> blog.table(table, "id"));
        blog.views.put(name("recent"), "select `p`.`id` AS `tags`, 'users' from `blog`.`posts` `p`");
        blog.views.put(name("nested"), "select `my_count`(`id`) from `blog`.`recent`");
        blog.views.put(name("secret"), "");
        blog.routines.put(name("my_count"), "BEGIN -- users\n RETURN (SELECT my_count(1) FROM Comments); END");
        blog.routines.put(name("shop.my_carts"), "RETURN (SELECT COUNT(*) FROM carts)");
        blog.routines.put(name("report"), "BEGIN SELECT * FROM tags; CALL shop.my_carts; END");
        blog.routines.put(name("dynamic"), "BEGIN PREPARE s FROM @q; EXECUTE s; END");
    }

    private Reading ask(String shape) {
        return blog.ask(FILTERS, "", shape);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            ''                           # select ?
            ''                           # select now() from DUAL
            ''                           # SET NAMES utf8mb4
            ''                           # set session transaction read only
            ''                           # SHOW VARIABLES LIKE ?
            ''                           # release savepoint `posts`
            ''                           # USE shop
            posts                        # set @a = (select count(*) from posts)
            posts                        # set statement max_statement_time = ? for select * from posts
            posts                        # select users.tags, id as comments from posts as users order by id
            posts tags                   # select TAGS from posts
            order shop.carts             # select * from `shop`.`carts`, `order`
            comments posts               # with recursive my_c(n) as (select id from posts) select * from my_c, comments
            posts                        # select * from posts, json_table(slug, ? columns (n int path ?)) j
            posts tags                   # insert into tags (id) select id from posts
            posts recent                 # select * from recent
            comments nested posts recent # select * from nested
            shop.carts                   # select shop.my_carts()
            shop.carts tags              # {call report(?)}
            t_order_* t_order_0 t_order_1 # select * from t_order where id = ?
            EVERY_TABLE                  # select * from posts, scratch
            EVERY_TABLE                  # select * from POSTS
            EVERY_TABLE                  # select * from ?
            EVERY_TABLE                  # select * from information_schema.tables
            EVERY_TABLE                  # select * from mysql.user
            EVERY_TABLE                  # select * from secret
            EVERY_TABLE                  # select my_hidden(id) from posts
            EVERY_TABLE                  # call dynamic()
            EVERY_TABLE                  # execute s
            EVERY_TABLE                  # show tables
            EVERY_TABLE                  # show table status
            EVERY_TABLE                  # use shop; select * from posts
            EVERY_TABLE                  # select next value for s
            EVERY_TABLE                  # select from where
            ELSEWHERE                    # select * from posts, unlogged.notes
            """)
    void aStatementReadsWhatItsWordsName(String expected, String shape) {
        assertThat(summary(ask(shape))).isEqualTo(expected);
    }

    @Test
    void aViewIsNeverCovered() {
        assertThat(summary(blog.ask(FILTERS, "posts", "select * from posts p, recent r where p.id = ? and r.id = ?")))
                .isEqualTo("posts posts[0] recent");
    }

    @Test
    void whatTheAccountCannotSeeIsReportedWithItsGrant() {
        blog.showsEveryTable = false;
        blog.views.put(name("partial"), "select 1 from `blog`.`posts` join `other`.`hidden`");

        assertThat(summary(ask("select * from recent"))).isEqualTo("posts recent");
        assertThat(ask("select * from secret").why()).contains("GRANT SHOW VIEW ON `blog`.`secret`");
        assertThat(ask("select * from partial").why()).contains("GRANT SELECT ON `other`.`hidden`");
        assertThat(ask("select my_count(?)").why()).contains("SELECT ON *.*");
    }

    @Test
    void cascadesAreFollowedAsFarAsTheyReach() {
        blog.table("a", "id", new Parent(name("b"), CASCADE, NONE), new Parent(name("tags"), NONE, NONE));
        blog.table("b", "id", new Parent(name("c"), CASCADE, CASCADE), new Parent(name("users"), SET_NULL, NONE));
        blog.table("c", "id", new Parent(name("a"), CASCADE, NONE));
        blog.table("d", "id", new Parent(name("b"), NONE, CASCADE));

        assertThat(ask("select * from a").uses().get(0).changes())
                .containsExactlyInAnyOrder("blog.a", "DELETE blog.b", "DELETE blog.c", "DELETE blog.a");
        assertThat(ask("select * from d").uses().get(0).changes())
                .containsExactlyInAnyOrder("blog.d", "UPDATE blog.b", "UPDATE blog.c", "DELETE blog.users");
    }

    @Test
    void anEmptyShapeAsksForAFiltersTables() {
        assertThat(summary(blog.ask(FILTERS, "posts", ""))).isEqualTo("posts users");
        assertThat(summary(blog.ask(FILTERS, "orders", ""))).isEqualTo("t_order_* t_order_0 t_order_1");
        assertThat(blog.ask(FILTERS, "orders", "").uses())
                .anyMatch(use -> use.changes().contains(Tables.DEFINITIONS));
        assertThat(summary(blog.ask(FILTERS, "none", ""))).isEqualTo("EVERY_TABLE");
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void sizeAndDepthHaveLimits() {
        for (int shard = 0; shard <= Dependencies.MAX_USES; shard++) {
            blog.table("t_order_" + shard, "id");
        }
        assertThat(summary(ask("select * from t_order"))).isEqualTo("EVERY_TABLE");
        assertThat(summary(ask("select " + "(".repeat(5_000) + "?" + ")".repeat(5_000))))
                .isEqualTo("EVERY_TABLE");
        assertThat(summary(ask("select * from posts where " + "(".repeat(60) + "id = ?" + ")".repeat(60))))
                .isEqualTo("posts");
        assertThat(summary(ask("select * from (".repeat(60) + "select * from posts" + ") t".repeat(60))))
                .isEqualTo("posts");
        assertThat(summary(ask("select " + "- ".repeat(9_000) + "id from posts")))
                .isIn("posts", "EVERY_TABLE");
        assertThat(ask("select * from " + "x".repeat(19_000)).why()).hasSizeLessThan(1_000);
    }
}
