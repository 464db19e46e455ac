package com.example.enhanced;

import jakarta.persistence.Embeddable;
import java.time.LocalDate;

@Embeddable
public class Dates {
    private LocalDate published;

    public LocalDate getPublished() {
        return published;
    }

    public void setPublished(LocalDate published) {
        this.published = published;
    }
}
