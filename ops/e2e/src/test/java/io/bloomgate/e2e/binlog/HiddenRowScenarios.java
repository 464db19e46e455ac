package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.ALL_REBUILT;
import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Outcome.REBUILT;
import static io.bloomgate.e2e.binlog.Scenario.DELETE;
import static io.bloomgate.e2e.binlog.Scenario.INSERT;
import static io.bloomgate.e2e.binlog.Scenario.NEW_ROWS;
import static io.bloomgate.e2e.binlog.Scenario.UPDATE;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.testkit.Patient.await;

import java.util.List;

/** Writes whose rows the binlog lacks, or holds in a form that cannot be decoded. */
final class HiddenRowScenarios {
    private static final String AS_STATEMENTS = "SET binlog_format = STATEMENT";
    private static final String LONG_ROWS = INSERT.replace("'new'", "REPEAT('x', 400)");

    private HiddenRowScenarios() {}

    static List<Scenario> all() {
        return List.of(
                scenario("statement-form writes", ALL_REBUILT).alsoOnMySql().when(AS_STATEMENTS, UPDATE, INSERT),
                scenario("a statement-form write through a trigger", ALL_REBUILT)
                        .given("CREATE TABLE inbox (id INT, title TEXT)")
                        .given("CREATE TRIGGER publish AFTER INSERT ON inbox FOR EACH ROW"
                                + " INSERT INTO posts (id, title) VALUES (NEW.id, NEW.title)")
                        .when(AS_STATEMENTS, "INSERT INTO inbox " + NEW_ROWS),
                scenario("a statement-form write through a trigger, with a checksum tool's column names", ALL_REBUILT)
                        .given("CREATE TABLE audit (db TEXT, tbl TEXT)")
                        .given("CREATE TRIGGER publish AFTER INSERT ON audit FOR EACH ROW " + INSERT)
                        .when(AS_STATEMENTS, "INSERT INTO audit (db, tbl) VALUES ('blog', 'posts')"),
                scenario("statement-form LOAD DATA", ALL_REBUILT).when(HiddenRowScenarios::loadData),
                scenario("one session logs MINIMAL rows", REBUILT)
                        .alsoOnMySql()
                        .when("SET binlog_row_image = MINIMAL", UPDATE, DELETE, INSERT),
                scenario("a statement-form write to a table that is called unrelated", NO_REBUILD)
                        .when(
                                "CREATE DATABASE ops",
                                "CREATE TABLE ops.jobs (id INT)",
                                AS_STATEMENTS,
                                "INSERT INTO ops.jobs VALUES (1)",
                                "DROP DATABASE ops")
                        .whenRowsChange(),
                scenario("a statement-form write to another schema", NO_REBUILD)
                        .onlyOnMySql()
                        .when(
                                "CREATE DATABASE shop",
                                "CREATE TABLE shop.orders (id INT)",
                                AS_STATEMENTS,
                                "INSERT INTO shop.orders VALUES (1)",
                                "DROP DATABASE shop")
                        .whenRowsChange(),
                scenario("a statement-form write through a trigger in another schema", ALL_REBUILT)
                        .alsoOnMySql()
                        .given(
                                "CREATE DATABASE shop",
                                "CREATE TABLE shop.orders (id INT)",
                                "CREATE TRIGGER shop.publish AFTER INSERT ON shop.orders FOR EACH ROW INSERT INTO blog.posts "
                                        + NEW_ROWS)
                        .when("USE shop", AS_STATEMENTS, "INSERT INTO orders VALUES (1)", "DROP DATABASE shop")
                        .when(context -> context.daemon.awaitLog("wrote to shop.orders")),
                scenario("statement-form writes keep coming", ALL_REBUILT)
                        .when(context -> await("the daemon backs off").until(() -> {
                            context.execute(AS_STATEMENTS, UPDATE);
                            return context.daemon
                                    .status("posts")
                                    .path("reason")
                                    .asText()
                                    .contains("keeps losing its trust");
                        }))
                        .when(context -> context.daemon.awaitLog("add it to bloomgate.unrelated-tables")),
                whileSet("binlog_row_image", "MINIMAL", "FULL"),
                whileSet("binlog_format", "MIXED", "ROW"),
                scenario("sql_log_bin=0, found by a spot check", REBUILT)
                        .countsAsDrift(1)
                        .when("SET sql_log_bin = 0", "INSERT INTO posts (id, title) VALUES (11, 'unseen')")
                        .when(context -> await("a spot check has been confirmed")
                                .until(() -> context.posts.get(11).isPresent() && context.drift() == 1)),
                scenario("sql_log_bin=0, found by a rebuild", REBUILT)
                        // The filter still has the bits of 10.
                        .countsAsDrift(3)
                        .when("SET sql_log_bin = 0", UPDATE, INSERT)
                        .when(context -> context.forceRebuild("posts")));
    }

    private static Scenario whileSet(String variable, String wrong, String right) {
        return scenario(variable + "=" + wrong + " is set while running", ALL_REBUILT)
                .when("SET GLOBAL " + variable + " = " + wrong)
                .when(UPDATE, LONG_ROWS)
                .when(context -> {
                    try {
                        context.posts.assertNoFalseAbsent();
                        context.awaitRefusal("SET GLOBAL " + variable + " = '" + right + "'");
                    } finally {
                        context.execute("SET GLOBAL " + variable + " = " + right);
                    }
                });
    }

    private static void loadData(ScenarioContext context) {
        String file = context.primary().queryString("SELECT @@secure_file_priv") + "/posts.tsv";
        context.execute(
                "SELECT id + 9, 'loaded' FROM posts INTO OUTFILE '" + file + "'",
                AS_STATEMENTS,
                "LOAD DATA INFILE '" + file + "' INTO TABLE posts (id, title)");
    }
}
