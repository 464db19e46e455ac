package com.example;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.io.Serializable;

@Entity
@Table(name = "authors")
public class Author implements Serializable {
    @Id
    private Long id;

    private String name;

    public String getName() {
        return name;
    }
}
