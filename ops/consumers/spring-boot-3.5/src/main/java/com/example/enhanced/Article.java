package com.example.enhanced;

import jakarta.persistence.CollectionTable;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;
import java.util.HashSet;
import java.util.Set;

@Entity
@Table(name = "posts")
public class Article {
    @Id
    private Long id;

    private String title;

    @Embedded
    private Dates dates = new Dates();

    @ManyToOne(fetch = FetchType.LAZY)
    private Writer author;

    @ElementCollection
    @CollectionTable(name = "tags", joinColumns = @JoinColumn(name = "post_id"))
    private Set<String> tags = new HashSet<>();

    public String getTitle() {
        return title;
    }

    public void setTitle(String title) {
        this.title = title;
    }

    public Dates getDates() {
        return dates;
    }

    public Writer getAuthor() {
        return author;
    }

    public Set<String> getTags() {
        return tags;
    }
}
