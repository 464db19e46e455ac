package io.bloomgate.spring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.base.Splitter;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

/** Only parses: nothing is dialled. */
class RedisSettingsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "timeout=1s | localhost:6379/0",
                "host=a port=1 database=2 password=p@ss | null:p@ss@a:1/2",
                "host=a username=u password=p ssl=true | tls u:p@a:6379/0",
                "host=a ssl.enabled=true | tls a:6379/0",
                "host=a ssl.bundle=private | tls a:6379/0",
                "host=a ssl.bundle=private ssl.enabled=false | a:6379/0",
                "url=rediss://u:p%40ss@a:1/4 host=b password=x database=2 | tls u:p@ss@a:1/4",
                "url=redis://p@a database=2 | null:p@a:6379/2",
                "url=redis://:p@a | null:p@a:6379/0",
                "cluster.nodes=a:1,[::1]:2 password=p | null:p@a:1/0, null:p@::1:2/0",
                "cluster.nodes[0]=a:1 cluster.nodes[1]=b:2 | a:1/0, b:2/0",
                "sentinel.master=m sentinel.nodes=a:1,b sentinel.password=s password=p database=2"
                        + " | null:p@m/2 via null:s@a:1/0, null:s@b:26379/0"
            })
    void readsWhatBootReads(String properties, String expected) {
        assertThat(describe(uris(properties))).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis://:s3cret#x@a", "redis://u:1?s3cret@a", "redis://:s3cret%@a", "http://:s3cret@a"})
    void aMalformedUrlIsRefusedWithoutItsPassword(String url) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> uris("url=" + url))
                .withMessageContaining("percent-encode")
                .withMessageNotContaining("s3cret")
                .withNoCause();
    }

    @Test
    void aServiceConnectionTakesThePlaceOfTheProperties() {
        StandardEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .addFirst(new MapPropertySource("test", Map.of("spring.data.redis.url", "redis://:p@elsewhere")));
        RedisConnectionDetails standalone = new RedisConnectionDetails() {
            @Override
            public Standalone getStandalone() {
                return Standalone.of("a", 1, 2);
            }
        };
        RedisConnectionDetails cluster = new RedisConnectionDetails() {
            @Override
            public String getPassword() {
                return "q";
            }

            @Override
            public Cluster getCluster() {
                return () -> List.of(new Node("a", 1), new Node("::1", 2));
            }
        };

        assertThat(Stream.of(standalone, cluster)
                        .map(details -> ServiceConnection.of(new StaticListableBeanFactory(Map.of("details", details))))
                        .map(service -> describe(new RedisSettings(environment, service).uris())))
                .containsExactly("a:1/2", "null:q@a:1/0, null:q@::1:2/0");
    }

    private static List<RedisURI> uris(String properties) {
        Map<String, Object> prefixed = new HashMap<>();
        Splitter.on(' ')
                .withKeyValueSeparator('=')
                .split(properties)
                .forEach((name, value) -> prefixed.put("spring.data.redis." + name, value));
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("test", prefixed));
        return new RedisSettings(environment, null).uris();
    }

    private static String describe(List<RedisURI> uris) {
        return uris.stream().map(RedisSettingsTest::describe).collect(joining(", "));
    }

    private static String describe(RedisURI uri) {
        RedisCredentials account =
                uri.getCredentialsProvider().resolveCredentials().block();
        boolean direct = uri.getSentinels().isEmpty();
        return (uri.isSsl() ? "tls " : "")
                + (account.hasPassword() ? account.getUsername() + ":" + new String(account.getPassword()) + "@" : "")
                + (direct ? uri.getHost() + ":" + uri.getPort() : uri.getSentinelMasterId())
                + "/" + uri.getDatabase()
                + (direct ? "" : " via " + describe(uri.getSentinels()));
    }
}
