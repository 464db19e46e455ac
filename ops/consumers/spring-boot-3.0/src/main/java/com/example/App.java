package com.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;

/** A blog on MyBatis and Spring Boot 3.0. ShardingSphere spreads its posts over two servers. */
@SpringBootApplication
@EnableCaching
public class App {
    public static void main(String[] arguments) {
        SpringApplication.run(App.class, arguments);
    }
}
