package io.bloomgate.e2e.spring;

import com.zaxxer.hikari.HikariDataSource;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** A pool for the database that the property {@code test.url} names, and its transactions. */
class ShopDatabase {
    @Bean
    static HikariDataSource pool(Environment environment) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(environment.getRequiredProperty("test.url"));
        pool.setUsername("root");
        pool.setMaximumPoolSize(4);
        return pool;
    }

    @Bean
    static JdbcTransactionManager transactions(DataSource pool) {
        return new JdbcTransactionManager(pool);
    }
}
