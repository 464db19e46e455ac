package io.bloomgate.e2e.fresh;

import io.bloomgate.e2e.tables.Library;
import io.bloomgate.e2e.tables.OracleCases;
import io.bloomgate.testkit.Flavour;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;

/** One pair of servers, first as MySQL comes, and then with GTIDs turned on under the running daemon. */
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class FreshOnMySqlIT {
    @AutoClose
    private static Pair servers;

    @BeforeAll
    static void start() {
        servers = new Pair(Flavour.MYSQL_8_4);
    }

    @Nested
    @Order(1)
    class WithoutGtids extends ServerCases {
        @Override
        Pair pair() {
            return servers;
        }
    }

    @Nested
    @Order(3)
    class FollowingTables extends OracleCases {
        private final Library library = new Library(servers.rig);

        @Override
        protected Library library() {
            return library;
        }

        @Override
        protected int passes() {
            return 1;
        }
    }

    @Nested
    @Order(2)
    class WithGtids extends ServerCases {
        @BeforeAll
        static void turnThemOn() {
            for (String mode : List.of("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")) {
                servers.replica.awaitCaughtUpWith(servers.primary);
                List.of(servers.replica, servers.primary)
                        .forEach(server -> server.execute("SET GLOBAL gtid_mode = " + mode));
            }
        }

        @Override
        Pair pair() {
            return servers;
        }
    }
}
