package com.example.sessions;

import com.example.Comment;
import com.example.CommentRepository;
import com.example.Post;
import com.example.PostRepository;
import com.example.Posts;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.hibernate.Session;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Requests whose own session is in some state when they call a cached method. */
@RestController
@RequestMapping("/sessions")
class SessionController {
    private final Posts posts;
    private final PostRepository repository;
    private final CommentRepository comments;
    private final Readings readings;
    private final Surroundings surroundings;
    private final EntityManager entities;

    SessionController(
            Posts posts,
            PostRepository repository,
            CommentRepository comments,
            Readings readings,
            Surroundings surroundings,
            EntityManager entities) {
        this.posts = posts;
        this.repository = repository;
        this.comments = comments;
        this.readings = readings;
        this.surroundings = surroundings;
        this.entities = entities;
    }

    @GetMapping("/summary/{id}")
    String summary(@PathVariable long id) {
        return readings.summary(id).text();
    }

    @GetMapping("/preview/{id}")
    String preview(@PathVariable long id, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> {
            own(id).setTitle("never saved");
            return posts.find(id).getTitle() + ", " + summary(id) + "; the caller still has: " + own(id).getTitle();
        });
    }

    @GetMapping("/note/{id}")
    String note(@PathVariable long id, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> {
            own(id).setNote(", for my eyes only");
            return summary(id);
        });
    }

    @GetMapping("/unsaved-child/{id}/{cachedId}")
    String unsavedChild(@PathVariable long id, @PathVariable long cachedId, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> {
            int before = Comment.CALLBACKS.get();
            own(id).getComments().add(new Comment(own(id), "never saved"));
            posts.find(id);
            return associations(posts.find(cachedId)) + ", " + (Comment.CALLBACKS.get() - before) + " callbacks";
        });
    }

    @GetMapping("/author-first/{id}")
    String authorFirst(@PathVariable long id, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> own(id).getAuthor().getName() + ", " + associations(posts.find(id)));
    }

    @GetMapping("/nested/{id}")
    String nested(@PathVariable long id, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> readings.nested(id));
    }

    @PostMapping("/save-one-of-two/{id}/{otherId}")
    void saveOneOfTwo(@PathVariable long id, @PathVariable long otherId) {
        List<Post> both = List.of(posts.find(id), posts.find(otherId));
        for (Post post : both) {
            post.setTitle("changed");
            post.getComments().add(new Comment(post, "new"));
        }
        repository.save(both.get(0));
    }

    @GetMapping("/children-are-managed/{id}")
    boolean childrenAreManaged(@PathVariable long id) {
        return entities.contains(posts.find(id).getComments().get(0));
    }

    @GetMapping("/children-are-managed/{id}/uncacheable")
    boolean childrenOfAnUncacheableValueAreManaged(@PathVariable long id) {
        return entities.contains(
                ((Post) readings.besideALock(id).get(0)).getComments().get(0));
    }

    @GetMapping("/visit/{id}")
    void visit(@PathVariable long id) {
        readings.firstVisit(id);
    }

    @GetMapping("/lifetime/{id}")
    String lifetime(@PathVariable long id) {
        AtomicReference<Session> ofLoad = new AtomicReference<>();
        boolean wasOpen = surroundings.run(Surroundings.Kind.TRANSACTION, () -> {
            readings.showSession("lifetime" + id, ofLoad);
            return ofLoad.get().isOpen();
        });
        return "open: " + wasOpen + ", afterwards: " + ofLoad.get().isOpen();
    }

    /** The row changes on another connection, between the caller's first query and its miss. */
    @GetMapping("/snapshot/{id}")
    String snapshot(@PathVariable long id) {
        return surroundings.run(Surroundings.Kind.BOTH, () -> {
            own(id);
            CompletableFuture.runAsync(() -> posts.retitle(id, "second")).join();
            return readings.nested(id) + ", then " + readings.headline(id, "query");
        });
    }

    @GetMapping("/failure-in-transaction")
    String failureInTransaction() {
        try {
            return surroundings.run(Surroundings.Kind.BOTH, () -> {
                try {
                    return posts.find(-1).getTitle();
                } catch (IllegalArgumentException ignored) {
                    return "committed";
                }
            });
        } catch (UnexpectedRollbackException e) {
            return "rolled back";
        }
    }

    @GetMapping("/comments/{id}")
    String comments(@PathVariable long id) {
        return comments.findByPostId(id, PageRequest.of(0, 10, Sort.by("text")))
                .map(Comment::getText)
                .getContent()
                .toString();
    }

    @GetMapping("/polite/{id}")
    String politeComments(@PathVariable long id) {
        entities.unwrap(Session.class).enableFilter("polite");
        return comments(id);
    }

    @GetMapping("/second-level/{id}/{way}")
    String uncachedHeadline(@PathVariable long id, @PathVariable String way) {
        return readings.headline(id, way);
    }

    @GetMapping("/headline/{id}/{way}")
    String headline(@PathVariable long id, @PathVariable String way, @RequestParam Surroundings.Kind in) {
        return surroundings.run(in, () -> readings.cachedHeadline(id, way, in.name()));
    }

    private Post own(long id) {
        return entities.find(Post.class, id);
    }

    private static String associations(Post post) {
        return post.getAuthor().getName()
                + post.getComments().stream().map(Comment::getText).toList();
    }
}
