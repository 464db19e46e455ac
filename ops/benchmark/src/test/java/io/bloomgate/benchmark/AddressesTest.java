package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisURI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressesTest {
    @ParameterizedTest
    @CsvSource({
        "jdbc:mysql://db:3306, jdbc:mysql://db:3306/own",
        "jdbc:mysql://db/, jdbc:mysql://db/own",
        "jdbc:mysql://db?sslMode=REQUIRED, jdbc:mysql://db/own?sslMode=REQUIRED"
    })
    void putsTheSchemaBeforeTheOptions(String given, String used) {
        assertThat(new Addresses(given, "root", "", "redis://cache", "").jdbcUrlOf("own"))
                .isEqualTo(used);
    }

    @ParameterizedTest
    @CsvSource({
        "jdbc:mysql://db/secret, redis://cache, --database",
        "jdbc:mysql://db?Password=secret, redis://cache, --database",
        "jdbc:mysql://db?password1=secret, redis://cache, --database",
        "jdbc:mysql://db?dbname=secret, redis://cache, --database",
        "jdbc:mysql://root:secret@db, redis://cache, --database",
        "jdbc:mysql://db, redis://:secret@cache, --redis"
    })
    void refusesASchemaOrAPasswordWithoutShowingIt(String database, String redis, String option) {
        assertThatThrownBy(() -> new Addresses(database, "root", "", redis, ""))
                .hasMessageStartingWith(option)
                .hasMessageNotContaining("secret");
    }

    @Test
    void aPasswordOfAnySignsReachesRedisAsItIs() {
        String password = "p@ss+w/r d%:#";
        String url = new Addresses("jdbc:mysql://db", "root", "", "redis://cache:1", password).redisUrlWithPassword();

        RedisURI parsed = RedisURI.create(url);
        assertThat(parsed.getHost()).isEqualTo("cache");
        assertThat(parsed.getCredentialsProvider().resolveCredentials().block().getPassword())
                .containsExactly(password.toCharArray());
    }
}
