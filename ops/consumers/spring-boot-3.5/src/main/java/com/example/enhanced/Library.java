package com.example.enhanced;

import jakarta.persistence.EntityManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Library {
    private final EntityManager entities;

    Library(EntityManager entities) {
        this.entities = entities;
    }

    @Cacheable("articles")
    public Article article(long id) {
        return entities.find(Article.class, id);
    }

    @Cacheable("essays")
    public Essay essay(long id, boolean fetchTitle) {
        Essay essay = entities.find(Essay.class, id);
        return fetchTitle && essay.getTitle() == null ? null : essay;
    }

    @Transactional
    public void save(Article article) {
        entities.merge(article);
    }
}
