package com.example.sessions;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.hibernate.envers.Audited;

@Entity
@Table(name = "visits")
@Audited
public class Visit {
    @Id
    Long id;
}
