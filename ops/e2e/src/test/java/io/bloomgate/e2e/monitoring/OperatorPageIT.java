package io.bloomgate.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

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
        daemon = rig.start(rig.daemonFor("posts").filter("users", "users", "name"));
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
        browser.awaitText("#cache-rows", "pages ", " 300 0 " + rejections + " 0 " + loads + " 0 0 0 0");
        browser.awaitText("#banner", "requests were answered without it");
        browser.click("summary");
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

            daemon.http().send("POST", "/mode/users/off", "");
            browser.awaitText("#headline", NOT_SHIELDED);
            browser.awaitText("#banner", "users is off: every request for a missing row goes to the database");
        } finally {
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
    void aRedisThatHangsIsNamedWithWhatCallersGet() {
        List<RedisServer> all = redis instanceof RedisCluster cluster
                ? cluster.shards().stream()
                        .flatMap(shard -> Stream.of(shard.primary(), shard.replica()))
                        .toList()
                : redis.primaries();
        String address = redis.url().replace("redis://", "");
        all.forEach(server -> server.process().freeze());
        try {
            browser.awaitText("#headline", NOT_SHIELDED, "Redis");
            browser.awaitText("#detail", address, "they get rows from the database");
            browser.awaitText(".filter", "Out of service");
            System.out.println(browser.find("#banner").getText());
            assertThat(browser.find("body").getText()).doesNotContain("Repairing", "(ms) fired");
        } finally {
            all.forEach(server -> server.process().thaw());
        }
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
