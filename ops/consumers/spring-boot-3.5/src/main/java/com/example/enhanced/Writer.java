package com.example.enhanced;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "authors")
public class Writer {
    @Id
    private Long id;

    private String name;

    public String getName() {
        return name;
    }
}
