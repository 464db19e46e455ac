package com.example.sessions;

import com.example.Post;
import com.example.Posts;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.hibernate.Session;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

@Service
public class Readings {
    public record Summary(String text) {}

    private final EntityManager entities;
    private final Posts posts;
    private final TransactionTemplate newTransaction;

    Readings(EntityManager entities, Posts posts, PlatformTransactionManager transactions) {
        this.entities = entities;
        this.posts = posts;
        newTransaction = new TransactionTemplate(transactions);
        newTransaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        newTransaction.setReadOnly(true);
    }

    @Cacheable("summaries")
    public Summary summary(long id) {
        Post post = entities.find(Post.class, id);
        return new Summary(post.getTitle() + post.getNote());
    }

    /** Changes an entity of its own before it calls another cached method. */
    @Cacheable("nested")
    public String nested(long id) {
        entities.find(Post.class, id).setTitle("the outer method's");
        return posts.find(id).getTitle();
    }

    @Cacheable("uncacheable")
    public List<Object> besideALock(long id) {
        return List.of(entities.find(Post.class, id), new ReentrantLock());
    }

    /** Each variant has an entry of its own. */
    @Cacheable("headlines")
    public String cachedHeadline(long id, String way, String variant) {
        return headline(id, way);
    }

    public String headline(long id, String way) {
        return switch (way) {
            case "find" -> entities.find(Headline.class, id).title;
            case "query" ->
                entities.createQuery("select title from Headline where id = :id", String.class)
                        .setParameter("id", id)
                        .setHint("org.hibernate.cacheable", true)
                        .getSingleResult();
            default -> newTransaction.execute(status -> headline(id, "find"));
        };
    }

    /** Nothing is written before the commit. */
    @Cacheable("visits")
    @Transactional
    public long firstVisit(long id) {
        Visit visit = new Visit();
        visit.id = id;
        entities.persist(visit);
        return id;
    }

    @Cacheable(cacheNames = "sessions", key = "#key")
    public String showSession(String key, AtomicReference<Session> shown) {
        shown.set((Session) entities.getDelegate());
        return key;
    }
}
