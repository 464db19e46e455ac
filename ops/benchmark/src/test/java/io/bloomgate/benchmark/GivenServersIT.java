package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class GivenServersIT {
    @Test
    void seedsASchemaOfItsOwnAndLeavesOnlyWhatWasThere() throws Exception {
        try (Database database = Database.start(Flavour.MARIADB);
                RedisServer redis = RedisServer.start()) {
            database.createSchema("bench");
            redis.commands().set("bench:theirs", "kept");
            var schemas = database.query("SHOW DATABASES");
            Addresses addresses =
                    new Addresses("jdbc:mysql://127.0.0.1:" + database.port(), "root", "", redis.url(), "");

            try (GivenServers servers = GivenServers.seeded(addresses, 10_001);
                    CacheAside aside = new CacheAside(servers.redis());
                    Recipe recipe = new Recipe(servers.redis(), servers.table().keys);
                    TwoLevelJetCache jetCache = new TwoLevelJetCache(servers.redis())) {
                Posts table = servers.table()::load;
                for (Posts peer :
                        List.of(aside.cache("a", table), recipe.cache("a", table), jetCache.cache("a", table))) {
                    assertThat(peer.finds(Keys.id(10_000))).isTrue();
                    assertThat(peer.finds(Keys.id(10_001))).isFalse();
                }
                assertThat(redis.commands().dbsize()).isGreaterThan(4);
            }

            assertThat(redis.commands().keys("*")).containsExactly("bench:theirs");
            assertThat(database.query("SHOW DATABASES")).isEqualTo(schemas);
        }
    }
}
