package com.example.enhanced;

import jakarta.persistence.Basic;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "posts")
public class Essay {
    @Id
    private Long id;

    @Basic(fetch = FetchType.LAZY)
    private String title;

    public String getTitle() {
        return title;
    }
}
