package io.bloomgate.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.mysql.cj.jdbc.MysqlDataSource;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.RedisDeployment;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

/**
 * What the status page tells an operator while a service reads, and things go wrong. {@code -Dcluster} runs it on one.
 */
class OperatorPageIT {
    private static final String SHIELDED = "The database is shielded";
    private static final String NOT_SHIELDED = "The database is not shielded";
    private static final AtomicLong MISSING = new AtomicLong(1_000_000);

    @AutoClose
    private static Browser browser;

    @AutoClose
    private static Rig rig;

    private static RedisDeployment redis;
    private static DaemonProcess daemon;
    private static Bloomgate gate;

    @BeforeAll
    static void start() throws IOException {
        browser = new Browser();
        redis = Boolean.getBoolean("cluster") ? RedisCluster.start() : RedisServer.start();
        rig = Rig.on(Flavour.MARIADB).redis(redis).start();
        rig.createTable("posts", 20);
        rig.database.execute("CREATE TABLE users (name VARCHAR(40) PRIMARY KEY)", "INSERT INTO users VALUES ('Alice')");
        rig.createTable("tags", 3);
        rig.createTable("notes", 3);
        rig.database.execute(
                "CREATE TABLE post_tags (post BIGINT, tag BIGINT, PRIMARY KEY (post, tag), KEY (tag))",
                "INSERT INTO post_tags VALUES (2, 4)");
        daemon = rig.start(rig.daemonFor("posts")
                .set("bloomgate.filters.posts.joins", "post_tags.post=posts.id, tags.id=post_tags.tag")
                .filter("users", "users", "name")
                .filter("tagged", "post_tags", "post, tag")
                .set("bloomgate.filters.whole.table", "tags")
                .set("bloomgate.filters.whole.gate", "false"));
        gate = rig.connect(Patient.gate(redis.url()).redisTimeout(Duration.ofSeconds(5)));
        cache("idle");
    }

    @BeforeEach
    void open() {
        browser.open(daemon.http().url("/#posts"));
        awaitAllClear();
    }

    @Test
    void missingPostsShowAsRejectionsAndSavedLoads() {
        Patient.await("fences pass").until(() -> !cache("pages").mightExist(MISSING.incrementAndGet()));
        GatedCache<Long, String> cache = askForMissing("pages", 300);
        long loads = cache.stats().count(CacheStats.Event.LOAD);
        long rejections = cache.stats().count(CacheStats.Event.REJECTION);

        assertThat(rejections).isGreaterThan(200);
        browser.awaitText(
                openCache("pages"),
                "300\nRequests",
                rejections + "\nRejections",
                loads + "\nLoads",
                loads + "\nSpot checks",
                "its data source is not watched");
        browser.awaitText("#banner", "requests were answered without it", "let through as spot checks");
        browser.awaitText("#mode-meaning", "only for a spot check");
        browser.click("#selected summary");
        browser.awaitText(
                "#readers", ProcessHandle.current().pid() + "@", "version " + System.getProperty("bloomgate.version"));
    }

    @Test
    void aModeIsSwitchedAfterAConfirmationAndTheBannerSaysWhatItMeans() {
        browser.click("#modes [value=off]");
        browser.awaitText("#confirm", "Switch posts to off?");
        browser.click("#confirm [autofocus]");
        try {
            switchTo("shadow");
            browser.awaitText("#banner", "only partly shielded", "posts is shadow");
            assertThat(daemon.log()).doesNotContain("is switched to off");
            Patient.await("the reader has heard").until(() -> cache("shadowed").mightExist(MISSING.incrementAndGet()));
            askForMissing("shadowed", 20);
            browser.awaitText("#shadow", "20 requests would have been rejected, 0 of them wrongly");

            switchTo("enforce");
            browser.awaitText("#shadow", "the last trial in shadow mode, 20 requests");
            switchTo("shadow");
            browser.awaitText("#shadow", "this trial in shadow mode, 0 requests");

            daemon.http().send("POST", "/mode/tagged/off", "");
            daemon.http().send("POST", "/mode/users/off", "");
            browser.awaitText("#headline", NOT_SHIELDED);
            browser.awaitText("#banner", "tagged, users is off: every request for a missing row goes to the database");
        } finally {
            daemon.http().send("POST", "/mode/tagged/enforce", "");
            daemon.http().send("POST", "/mode/users/enforce", "");
            switchTo("enforce");
        }
    }

    @Test
    void failingRebuildsAreAWarningAndTheErrorGoesOnceOneSucceeds() {
        rig.database.execute("SET sql_log_bin = 0", "ALTER USER " + Database.USER + " ACCOUNT LOCK");
        try {
            browser.click("#rebuild");
            browser.awaitText("#banner", "Rebuilds of posts are failing", "locked");
            browser.awaitText("#rebuild-age", "s ago");
        } finally {
            rig.database.execute("SET sql_log_bin = 0", "ALTER USER " + Database.USER + " ACCOUNT UNLOCK");
        }
        awaitAllClear();
        browser.eventually(
                () -> assertThat(browser.find("#rebuild-note").getText()).isEmpty());
    }

    @Test
    void aCancelIsAcknowledgedWhileTheTableIsLockedAndSaysHowLongItHolds() {
        rig.write("LOCK TABLES posts WRITE");
        try {
            browser.click("#rebuild");
            browser.awaitText("#scan", "Read 0");
            browser.click("#cancel");
            assertThat(browser.find("#rebuild-note").getText())
                    .containsAnyOf("Cancelling", "begins no rebuild by itself");
            browser.awaitText("#headline", SHIELDED, "with warnings");
            String until = DateTimeFormatter.ofPattern("HH:mm")
                    .withZone(Browser.ZONE)
                    .format(Instant.parse(
                            daemon.status("posts").path("heldUntil").asText()));
            browser.awaitText("#notices", "Rebuilds of posts are held back", until);
            browser.awaitText("#rebuild-note", until);
        } finally {
            rig.write("UNLOCK TABLES");
        }
        browser.awaitText("#history li", "Cancelled");

        // Nobody has noticed this row yet, and the page does not look all clear.
        rig.write("SET STATEMENT sql_log_bin = 0 FOR INSERT INTO posts VALUES (7, 'unlogged')");
        browser.awaitText("#notices", "held back");
        browser.click("#rebuild");
        browser.awaitText("#history li", "added 1 missing key");
        awaitAllClear();
        browser.awaitText("#summary", "lacked 1 key earlier, since mended");
        assertThat(browser.driver.findElements(By.cssSelector(".alarming, [data-tone=bad]")))
                .noneMatch(WebElement::isDisplayed);
    }

    @Test
    void aDoubleClickMakesOneRebuild() {
        long before = daemon.status("posts").path("rebuilds").asLong();
        browser.driver.executeScript(
                "window.posts = 0; const real = fetch; window.fetch = (path, how) => { window.posts += how.method === 'POST'; return real(path, how); }");

        new Actions(browser.driver).doubleClick(browser.find("#rebuild")).perform();

        browser.eventually(() ->
                assertThat(daemon.status("posts").path("rebuilds").asLong()).isEqualTo(before + 1));
        assertThat(browser.driver.executeScript("return window.posts")).isEqualTo(1L);
    }

    @Test
    void theKeyboardsFocusShowsAndStays() {
        browser.find("#key").sendKeys(Keys.TAB);
        WebElement explain = browser.driver.switchTo().activeElement();
        assertThat(explain).isEqualTo(browser.find("#explain"));
        assertThat(explain.getCssValue("outline-style")).isEqualTo("solid");
        assertThat(explain.getCssValue("outline-color")).isNotEqualTo(explain.getCssValue("background-color"));

        long before = daemon.status("posts").path("rebuilds").asLong();
        browser.find("#rebuild").sendKeys(Keys.ENTER);
        browser.eventually(() -> assertThat(
                        daemon.status("posts").path("rebuilds").asLong() > before && browser.isEnabled("#rebuild"))
                .isTrue());
        assertThat(browser.driver.switchTo().activeElement()).isEqualTo(browser.find("#rebuild"));
    }

    @Test
    void aRedisThatHangsIsNamedAndASwitchOfModeWaitsForIt() {
        List<RedisServer> all = redis instanceof RedisCluster cluster
                ? cluster.shards().stream()
                        .flatMap(shard -> Stream.of(shard.primary(), shard.replica()))
                        .toList()
                : redis.primaries();
        String address = redis.url().replace("redis://", "");
        all.forEach(server -> server.process().freeze());
        try {
            switchTo("shadow");
            browser.awaitText("#headline", NOT_SHIELDED, "Redis");
            browser.awaitText("#detail", address, "they get rows from the database");
            browser.awaitText(".filter", "Out of service");
            System.out.println(browser.find("#banner").getText());
            assertThat(browser.find("body").getText()).doesNotContain("Repairing", "(ms) fired");
            browser.awaitText("#mode-note", "not in Redis yet");
        } finally {
            all.forEach(server -> server.process().thaw());
        }
        browser.eventually(
                () -> assertThat(browser.find("#mode-note").getText()).isEmpty());
        browser.awaitText("#banner", "posts is shadow");
        switchTo("enforce");
    }

    @Test
    void soIsADatabaseThatHangsAndItsErrorsShowTheirAge() {
        rig.database.process().freeze();
        try {
            browser.awaitText("#headline", "The daemon cannot follow the database");
            browser.awaitText("#detail", Loopback.HOST + ":" + rig.database.port(), "callers get cached rows");
            System.out.println(browser.find("#banner").getText());
            lookUp("4", "“4”: ");
        } finally {
            rig.database.process().thaw();
        }
        awaitAllClear();
        browser.eventually(
                () -> assertThat(browser.find("#verdict-age").getText()).matches("Looked up [1-9]\\d* s ago"));
    }

    @Test
    void aDeletedRowThatIsStillCachedIsCalledSo() {
        rig.awaitSettled("posts", 10);
        Patient.awaitNearHit(cache("deleted"), 10);
        rig.write("SET STATEMENT sql_log_bin = 0 FOR DELETE FROM posts WHERE id = 10");

        lookUp("10", "readers are served a deleted row");

        browser.click("#drop");
        browser.awaitText("#verdict", "“10”: ", "were dropped");
        assertThat(cache("deleted").get(10L)).isEmpty();
    }

    @Test
    void aKeyWithSpacesOrNoneAtAllGetsAHint() {
        browser.click(".filter[href='#users']");
        browser.awaitText("#name", "users");

        lookUp(" Alice ", "“ Alice ”: There is no such row", "Without that, it has a row");
        lookUp("", "“”: ", "The key is empty");
    }

    @Test
    void aCacheIsDrawnWithTheTablesThatEvictItAndALookupNamesTheOneThatHas() throws SQLException {
        MysqlDataSource source = new MysqlDataSource();
        source.setUrl(rig.database.jdbcUrl());
        source.setUser("root");
        Connection watched = rig.own(gate.watch(source).getConnection());
        GatedCache<Long, String> cache = Patient.cache(gate, "noted")
                .filter("posts")
                .build(id -> Rig.<Long>titles(watched, "notes").load(2L));
        Patient.awaitNearHit(cache, 12);

        String drawn = openCache("noted") + " .tables";
        browser.awaitText("[data-cache=noted] summary", "blog.posts, blog.post_tags, blog.tags and 1 more");
        browser.awaitText(drawn + " > li > .by-key", "blog.posts evicts by key: id");
        browser.awaitText(drawn + " li li", "blog.post_tags where post = posts.id");
        browser.awaitText(drawn + " li li li", "blog.tags where id = post_tags.tag");
        browser.awaitText(drawn + " .whole", "blog.notes any change evicts every entry that read it");
        browser.awaitText("[data-cache=noted]", "Not audited: it ignores tables", "It ignores no such table");
        assertThat(daemon.command("status").awaitSuccess()).contains("    blog.tags, where id = post_tags.tag");

        browser.click("[data-cache=noted] .look-up");
        browser.eventually(
                () -> assertThat(browser.driver.switchTo().activeElement()).isEqualTo(browser.find("#key")));
        lookUp("12", "No change that the daemon follows has reached its cached value");
        rig.write("UPDATE notes SET title = 'edited'");
        lookUp("12", "The row exists");
        browser.awaitText("#facts", "is not served: since its load, blog.notes has changed", "blog.post_tags");
    }

    @Test
    void aLookupTellsAStaleValueFromARightOneByTheNextLoad() {
        GatedCache<Long, String> cache = cache("compared");
        rig.awaitSettled("posts", 14);
        Patient.awaitNearHit(cache, 14);
        rig.write("SET STATEMENT sql_log_bin = 0 FOR UPDATE posts SET title = 'hidden' WHERE id = 14");
        lookUp("14", "drop the entries, have the application read the key");

        for (String finding : List.of("dropped from compared differs from the new one", "equals the new one")) {
            browser.click("#drop");
            browser.awaitText("#verdict", "were dropped");
            rig.awaitSettled("posts", 14);
            Patient.awaitNearHit(cache, 14);
            lookUp("14", finding);
        }
    }

    @Test
    void aKeyOfTwoColumnsIsLookedUpAsItIsShownAndAFilterWithNoneOffersNoLookup() {
        browser.click(".filter[href='#tagged']");
        browser.awaitText("#name", "tagged");
        browser.awaitText(".filter[href='#tagged']", "(post,tag)");
        lookUp("(2,4)", "The row exists");

        browser.click(".filter[href='#whole']");
        browser.awaitText("#no-key", "no key to look up");
        assertThat(browser.find("#lookup").isDisplayed()).isFalse();
        browser.awaitText(".filter[href='#whole']", "Evicts only", "rejects no request");
        assertThat(daemon.log() + daemon.forceRebuild("whole"))
                .contains("'whole' is in service", "whole: it only evicts")
                .doesNotContain("from 0 rows");
    }

    @Test
    void aPhoneShowsEveryFigureAndWhatATapHasChosen() {
        String cache = openCache("idle");
        Dimension wide = browser.driver.manage().window().getSize();
        browser.driver.manage().window().setSize(new Dimension(390, 700));
        try {
            assertThat(browser.driver.findElements(By.cssSelector(cache + " .counts p")))
                    .hasSize(12)
                    .allMatch(figure -> figure.isDisplayed() && figure.getRect().x + figure.getRect().width <= 390);

            browser.click(".filter[href='#posts']");
            browser.eventually(() -> assertThat(browser.driver.executeScript(
                            "return document.getElementById('modes').getBoundingClientRect().bottom < innerHeight / 2"))
                    .isEqualTo(true));
        } finally {
            browser.driver.manage().window().setSize(wide);
        }
    }

    @Test
    void theFirstScreenExplainsItsWordsAndEveryHeadlineCanBeRead() {
        browser.awaitText("#daemon", "leader (the daemon that is at work)");
        browser.awaitText("#all-caches .heading", "A filter narrows that to one key");

        // WCAG's ratio of contrast. The canvas turns any notation of a colour into bytes.
        assertThat((List<?>) browser.driver.executeScript("""
                const pen = document.createElement('canvas').getContext('2d');
                function light(colour) {
                  pen.fillStyle = colour;
                  pen.fillRect(0, 0, 1, 1);
                  const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
                    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
                  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
                }
                return ['good', 'warning', 'bad', 'idle'].map(tone => {
                  banner.dataset.tone = tone;
                  return light(getComputedStyle(banner).backgroundColor) / light(getComputedStyle(headline).color);
                });"""))
                .hasSize(4)
                .allMatch(ratio -> ((Number) ratio).doubleValue() >= 4.5);
    }

    @Test
    void aRebuildCountsEveryKeyThatItAdds() {
        rig.write("SET STATEMENT sql_log_bin = 0 FOR INSERT INTO post_tags SELECT 1, seq FROM seq_1_to_120000");
        browser.click(".filter[href='#tagged']");
        browser.awaitText("#name", "tagged");
        browser.click("#rebuild");
        browser.awaitText("#history", "added 120,000 missing keys");
    }

    /** Opens a cache's row, and returns its selector. */
    private static String openCache(String name) {
        String row = "[data-cache=" + name + "]";
        browser.eventually(() -> {
            if (browser.find(row).getDomAttribute("open") == null) {
                browser.find(row + " summary").click();
            }
            assertThat(browser.find(row + " .counts").isDisplayed()).isTrue();
        });
        return row;
    }

    private static void awaitAllClear() {
        browser.eventually(() -> assertThat(browser.find("#headline").getText()).isEqualTo(SHIELDED));
    }

    private static GatedCache<Long, String> cache(String name) {
        return Patient.cache(gate, name).filter("posts").build(rig.titles("posts"));
    }

    private static GatedCache<Long, String> askForMissing(String name, int count) {
        GatedCache<Long, String> cache = cache(name);
        LongStream.generate(MISSING::incrementAndGet).limit(count).forEach(cache::get);
        return cache;
    }

    private static void switchTo(String mode) {
        browser.click("#modes [value=" + mode + "]");
        browser.click("#confirm [value=switch]");
        browser.awaitText(".filter", "mode: " + mode);
    }

    private static void lookUp(String key, String... expected) {
        browser.find("#key").clear();
        browser.find("#key").sendKeys(key + Keys.ENTER);
        browser.awaitText("#verdict", expected);
    }
}
