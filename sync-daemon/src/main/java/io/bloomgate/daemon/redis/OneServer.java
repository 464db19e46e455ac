package io.bloomgate.daemon.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.impl.RedisURI;
import java.net.URLEncoder;
import java.util.List;

/** The options for one server of a Cluster or under Sentinel. */
final class OneServer {
    private OneServer() {}

    static RedisOptions options(RedisOptions ofAll, RedisURI login, String address) {
        // Vert.x encodes the password but not the user, and its error for a bad URL would quote both.
        String user = Strings.nullToEmpty(login.user());
        String userInfo = URLEncoder.encode(user, UTF_8) + login.userinfo().substring(user.length());
        return new RedisOptions(ofAll)
                .setType(RedisClientType.STANDALONE)
                .setEndpoints(List.of(login.protocol() + "://" + userInfo + address));
    }
}
