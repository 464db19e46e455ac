package com.example.clinic;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/owners/{id}/pets")
class OwnerController {
    private final Owners owners;

    OwnerController(Owners owners) {
        this.owners = owners;
    }

    @GetMapping
    String count(@PathVariable long id) {
        return String.valueOf(owners.findOwnerById(id).pets.size());
    }

    @PostMapping
    void add(@PathVariable long id, @RequestParam String name) {
        Owner owner = owners.findOwnerById(id);
        Pet pet = new Pet();
        pet.name = name;
        owner.pets.add(pet);
        owners.save(owner);
    }
}
