package com.example.clinic;

import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.jpa.repository.JpaRepository;

public interface Owners extends JpaRepository<Owner, Long> {
    @Cacheable("owners")
    Owner findOwnerById(long id);
}
