package io.bloomgate.daemon.source.reads;

import static io.bloomgate.daemon.source.reads.FakeDefinitions.summary;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CoverageTest {
    private static final String FILTERS = """
            bloomgate.filters.posts.table=posts
            bloomgate.filters.posts.column=id
            bloomgate.filters.posts.joins=users.id=posts.author_id, comments.post_id=posts.id, \
                post_tags.post_id=posts.id, tags.id=post_tags.tag_id
            bloomgate.filters.bare.table=posts
            bloomgate.filters.bare.column=id
            bloomgate.filters.slug.table=posts
            bloomgate.filters.slug.column=slug
            bloomgate.filters.orders.table=orders
            bloomgate.filters.orders.column=shop,nr
            bloomgate.filters.orders.joins=items.nr=orders.nr and items.shop=orders.shop
            bloomgate.filters.all.table=tags
            bloomgate.filters.all.gate=false
            """;

    private static String uses(String filter, String shape) {
        return summary(new FakeDefinitions().ask(FILTERS, filter, shape));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            posts[0]                      # select p1_0.id,p1_0.slug from posts p1_0 where p1_0.id=?
            posts[0]                      # select p1_0.id from posts p1_0 where p1_0.id in (?) for update
            posts[0] users[0]             # select p1_0.id,a1_0.name from posts p1_0 left join users a1_0 on a1_0.id=p1_0.author_id where p1_0.id=?
            post_tags[0] posts[0] tags[0] # select p1_0.id,t1_1.label from posts p1_0 left join (post_tags t1_0 join tags t1_1 on t1_1.id=t1_0.tag_id) on p1_0.id=t1_0.post_id where p1_0.id=?
            post_tags[0] posts[0] tags[0] # select p1_0.id from posts p1_0 left join post_tags t1_0 on p1_0.id=t1_0.post_id left join tags t1_1 on t1_1.id=t1_0.tag_id where p1_0.id=?
            post_tags[0] tags[0]          # select t1_0.post_id,t1_1.label from post_tags t1_0 join tags t1_1 on t1_1.id=t1_0.tag_id where t1_0.post_id=?
            comments[2]                   # select c1_0.id from comments c1_0 where c1_0.body like ? escape ? and c1_0.post_id=? order by ? limit ?,?
            comments[0] posts[0]          # select (select count(*) from comments c1_0 where p1_0.id=c1_0.post_id) from posts p1_0 where p1_0.id=?
            posts[0]                      # SELECT  id,slug  FROM posts  WHERE (id = ? AND status = ?) LIMIT ?
            posts[0] users[0]             # SELECT * FROM posts p, users u WHERE u.id = author_id AND ? = p.ID
            comments[0] posts[0]          # select * from comments c right join posts p on c.post_id = p.id where p.id = ?
            comments[0] posts[0]          # select * from posts p join comments c on c.post_id = p.id where c.post_id = ?
            comments[0] post_tags[0]      # select * from comments c join post_tags using (post_id) where c.post_id = ?
            comments[1] posts[0]          # (select id from posts where id = ?) union all (select id from comments where post_id = ?)
            comments[1] posts[1]          # select * from posts p, lateral (select * from comments c where c.post_id = p.id limit ?) l where p.id = ?
            """)
    void usualStatementsAreCovered(String expected, String shape) {
        assertThat(uses("posts", shape)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            posts  # posts[0] users[0]    # select `blog`.`posts`.`id`, `blog`.`users`.`name` from `blog`.`posts` join `blog`.`users` on `blog`.`users`.`id` = `blog`.`posts`.`author_id` where `blog`.`posts`.`id` = ? offset ? rows fetch next ? rows only
            posts  # comments[4] posts[4] # set @t = @@group_concat_max_len; set @@group_concat_max_len = ?; select `blog`.`posts`.`id`, (select coalesce(json_merge_preserve(?, concat(group_concat(json_array(t.v0) separator ?), ?)), json_array()) from (select `blog`.`comments`.`body` as `v0` from `blog`.`comments` where `blog`.`comments`.`post_id` = `blog`.`posts`.`id`) as t) as `comments` from `blog`.`posts` where `blog`.`posts`.`id` = ?; set @@group_concat_max_len = @t
            posts  # posts[8]             # select cast(slug as char(?)), cast(id as decimal(?, ?)), date ?, _utf8mb4?, slug->>?, now() - interval ? day as ?, `a?` from posts where id = ?
            orders # orders[1,0]          # select * from orders where nr = ? and shop = ?
            orders # orders[0,1]          # select * from orders o where (o.shop,o.nr) in ((?,?))
            orders # items[1,0]           # select * from items where (nr, shop) = (?, ?)
            orders # items orders[0,1]    # select * from orders o join items i on i.shop = o.shop where (o.shop, o.nr) = (?, ?)
            orders # orders               # select * from orders where shop = ?
            all    # posts tags[]         # select * from tags, posts where label like ?
            bare   # posts[0] users       # select * from posts p join users u on u.id = p.author_id where p.id = ?
            slug   # posts[0] users       # select * from posts p join users u on u.name = p.slug where u.name = ?
            slug   # posts                # select * from posts where slug = note and note = ?
            """)
    void coverageGoesByTheFilter(String filter, String expected, String shape) {
        assertThat(uses(filter, shape)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            posts                   # select * from posts where author_id = ?
            posts                   # select * from posts where id > ?
            posts                   # select * from posts where abs(id) = ?
            posts                   # select * from posts where id = ? + ?
            posts                   # select * from posts where id = -?
            posts                   # select * from posts where id = ? ?
            posts                   # select * from posts where id not in (?)
            posts                   # select * from posts where id in (?, status)
            posts                   # select * from posts where not id = ?
            posts                   # select * from posts where id = ? is not true
            posts                   # select * from posts where status between ? and id = ?
            posts                   # select * from posts having id = ?
            posts posts[0]          # select * from posts p join posts q on q.id = p.parent_id where p.id = ?
            posts[0] users          # select * from posts p join users u on u.id = p.parent_id where p.id = ?
            comments[0] users       # select * from comments c join users u on u.id = c.user_id where c.post_id = ?
            comments[0] posts       # select * from posts p left join comments c on c.post_id = p.id and p.id = ?
            comments posts[0]       # select * from posts p right join comments c on c.post_id = p.id and p.id = ?
            comments[0] posts       # select * from posts p where not exists (select * from comments c where c.post_id = p.id and p.id = ?)
            comments posts[0]       # select (select count(*) from comments p where p.post_id = p.id) from posts p where p.id = ?
            comments posts[0]       # select (select count(*) from comments where post_id = id) from posts where id = ?
            posts                   # select * from (select * from posts limit ?) p where p.id = ?
            posts                   # select * from (select id, rank() over (order by status) r from posts) p where id = ?
            posts posts[0]          # select id from posts where id = ? union select id from posts
            posts                   # with c as (select * from posts where id = ?) select * from c
            posts                   # select posts from posts where id = ?
            posts                   # update posts set status = ? where id = ?
            comments posts users    # select * from users u, posts p right join comments c on c.post_id = p.id and p.id = ?
            comments posts users    # select * from users u left join posts p join comments c on c.post_id = p.id on p.id = ?
            """)
    void aReadThatCanSeeOtherRowsIsNotCovered(String expected, String shape) {
        assertThat(uses("posts", shape)).isEqualTo(expected);
    }

    /** A parser that let one of these swallow the alternative would see only a conjunction. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "status = ?",
                "status in (?)",
                "status not in (select ?)",
                "status between ? and ?",
                "status not between ? and ?",
                "slug like ?",
                "slug not like ? escape ?",
                "slug regexp ?",
                "slug not rlike ?",
                "slug sounds like ?",
                "status is not null",
                "status <=> ?",
                "not status",
                "not (status)",
                "!status",
                "binary slug = ?",
                "slug = binary ?",
                "slug = ? collate utf8mb4_bin",
                "slug->>? = ?",
                "status > now() - interval ? day",
                "status = any (select ?)",
                "exists (select ?)",
                "not exists (select ?)",
                "match (slug) against (?)",
                "case when status then ? end",
                "status div ? & ?",
                "? member of (slug)",
                "@a"
            })
    void anAlternativeAfterAnyConditionEndsCoverage(String condition) {
        for (String or : new String[] {" or ", " || ", " xor "}) {
            assertThat(uses("bare", "select * from posts where id = ? and " + condition + or + "status"))
                    .isIn("posts", "EVERY_TABLE");
            assertThat(uses("bare", "select * from posts where status" + or + condition + " and id = ?"))
                    .isIn("posts", "EVERY_TABLE");
        }
        assertThat(uses("bare", "select * from posts where id = ? and " + condition))
                .isEqualTo("posts[0]");
    }
}
