package com.example;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.PrePersist;
import jakarta.persistence.Table;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;

@Entity
@Table(name = "comments")
@FilterDef(name = "polite")
@Filter(name = "polite", condition = "text <> 'rude'")
public class Comment implements Serializable {
    public static final AtomicInteger CALLBACKS = new AtomicInteger();

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    @ManyToOne(fetch = FetchType.LAZY)
    private Post post;

    private String text;

    protected Comment() {}

    public Comment(Post post, String text) {
        this.post = post;
        this.text = text;
    }

    @PrePersist
    void count() {
        CALLBACKS.incrementAndGet();
    }

    public Post getPost() {
        return post;
    }

    public String getText() {
        return text;
    }
}
