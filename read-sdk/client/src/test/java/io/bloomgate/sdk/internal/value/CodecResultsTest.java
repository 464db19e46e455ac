package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.core.metadata.IPage;
import com.baomidou.mybatisplus.core.metadata.OrderItem;
import com.baomidou.mybatisplus.extension.plugins.pagination.PageDTO;
import com.github.pagehelper.PageHelper;
import com.github.pagehelper.PageInfo;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** The responses and pages that applications wrap their rows in, through the default codec. */
class CodecResultsTest {
    record Post(long id, String title) {}

    interface Title {
        String getTitle();
    }

    private static final List<Post> POSTS = List.of(new Post(1, "a"), new Post(2, "b"));

    /** As another process reads it, once its own loader has returned such a value. */
    private static <V> V copy(TypeToken<V> declared, V value) throws Exception {
        Codec<V> reader = codec(declared.getType());
        reader.encode(value);
        return reader.decode(codec(declared.getType()).encode(value));
    }

    @Test
    void aResponseKeepsItsStatusAndHeaders() throws Exception {
        TypeToken<ResponseEntity<Post>> type = new TypeToken<>() {};
        ResponseEntity<Post> full = ResponseEntity.created(URI.create("/posts/1"))
                .contentType(MediaType.APPLICATION_JSON)
                .cacheControl(CacheControl.maxAge(Duration.ofMinutes(1)))
                .eTag("\"7\"")
                .header("X-Tag", "a", "b")
                .body(POSTS.get(0));
        // This fills a field in which the headers remember it.
        assertThat(full.getHeaders().getContentType()).isEqualTo(MediaType.APPLICATION_JSON);

        for (ResponseEntity<Post> response : List.<ResponseEntity<Post>>of(
                full,
                ResponseEntity.ok(POSTS.get(0)),
                ResponseEntity.notFound().build(),
                ResponseEntity.status(299).build(),
                new ResponseEntity<>(HttpStatus.NO_CONTENT),
                new ResponseEntity<>(POSTS.get(0), HttpHeaders.EMPTY, HttpStatus.OK))) {
            assertThat(copy(type, response)).isEqualTo(response).hasToString(response.toString());
        }
        HttpHeaders headers = copy(type, full).getHeaders();
        assertThat(headers.get("x-tag")).containsExactly("a", "b");
        assertThat(headers.getContentType()).isEqualTo(MediaType.APPLICATION_JSON);
    }

    @Test
    void aResponseWithAnyBody() throws Exception {
        for (Object body : List.of(POSTS, Map.of("n", 1), ProblemDetail.forStatusAndDetail(HttpStatus.GONE, "gone"))) {
            ResponseEntity<?> response = ResponseEntity.ok(body);
            assertThat(copy(new TypeToken<ResponseEntity<?>>() {}, response)).isEqualTo(response);
        }
    }

    @Test
    void springDatasPagesAndSlices() throws Exception {
        Sort byTitle = Sort.by(Sort.Order.desc("title").ignoreCase().nullsLast());
        for (Page<Post> page : List.<Page<Post>>of(
                new PageImpl<>(POSTS, PageRequest.of(1, 2, byTitle), 9),
                new PageImpl<>(POSTS, PageRequest.of(0, 2), 9),
                new PageImpl<>(POSTS),
                Page.empty())) {
            Page<Post> copy = copy(new TypeToken<Page<Post>>() {}, page);
            assertThat(copy).isEqualTo(page);
            assertThat(copy.nextPageable()).isEqualTo(page.nextPageable());
        }
        Slice<Post> slice = new SliceImpl<>(POSTS, PageRequest.of(0, 2, byTitle), true);
        assertThat(copy(new TypeToken<Slice<Post>>() {}, slice)).isEqualTo(slice);
    }

    @Test
    void aPageOfProjections() throws Exception {
        Page<Title> page = new PageImpl<>(List.of(Map.of("title", "a")))
                .map(row -> new SpelAwareProxyProjectionFactory().createProjection(Title.class, row));

        assertThat(copy(new TypeToken<Page<Title>>() {}, page).map(Title::getTitle))
                .containsExactly("a");
    }

    @Test
    void myBatisPlussPage() throws Exception {
        IPage<Post> page = new com.baomidou.mybatisplus.extension.plugins.pagination.Page<Post>(2, 2, 9)
                .addOrder(OrderItem.desc("title"))
                .setRecords(POSTS);
        for (IPage<Post> each : List.of(page, new PageDTO<Post>(1, 10))) {
            assertThat(copy(new TypeToken<IPage<Post>>() {}, each))
                    .hasSameClassAs(each)
                    .usingRecursiveComparison()
                    .isEqualTo(each);
        }
    }

    @Test
    void pageHelpersPageKeepsItsTotalAlsoAsAList() throws Exception {
        try (com.github.pagehelper.Page<Post> page = PageHelper.startPage(2, 2, "title desc")) {
            page.addAll(POSTS);
            page.setTotal(9);

            assertThat(copy(new TypeToken<List<Post>>() {}, page))
                    .isEqualTo(POSTS)
                    .hasToString(page.toString());
            assertThat(copy(new TypeToken<com.github.pagehelper.Page<Post>>() {}, page)
                            .getTotal())
                    .isEqualTo(9);
            PageInfo<Post> info = new PageInfo<>(page);
            assertThat(copy(new TypeToken<PageInfo<Post>>() {}, info)).hasToString(info.toString());
        }
    }
}
