package com.example.clinic;

import jakarta.persistence.CascadeType;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import java.util.ArrayList;
import java.util.List;

/** As in Petclinic, the collection owns the link. So saving an old copy orphans the pets that the copy lacks. */
@Entity
@Table(name = "owners")
public class Owner {
    @Id
    Long id;

    @OneToMany(cascade = CascadeType.ALL, fetch = FetchType.EAGER)
    @JoinColumn(name = "owner_id")
    List<Pet> pets = new ArrayList<>();
}
