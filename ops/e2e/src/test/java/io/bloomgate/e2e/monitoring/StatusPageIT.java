package io.bloomgate.e2e.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** The status page in Chromium, on a Redis Cluster, and what other pages in the same browser can do to the daemon. */
class StatusPageIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String POSTS = ".filter[href='#posts']";
    private static final String READY = "Ready, and waiting for readers";
    private static final String TOKEN = "a-token-of-24-characters";

    @AutoClose
    private static Browser browser;

    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;

    @BeforeAll
    static void start() throws SQLException, IOException {
        browser = new Browser();
        rig = Rig.on(Flavour.MARIADB).redis(RedisCluster.start()).start();
        rig.createTable("posts", 20);
        rig.createTable("large", 0);
        rig.write("CREATE TABLE `" + MARKUP + "` (name VARCHAR(60) PRIMARY KEY)");
        rig.start(settings());
        daemon = rig.daemon();
    }

    private static DaemonProcess.Builder settings() {
        return rig.daemonFor("posts", "large")
                .filter("odd", MARKUP, "name")
                .set("bloomgate.filters.posts.capacity", "40")
                .set("bloomgate.rebuild-rows-per-second", "50");
    }

    @Test
    void itShowsEachFilterWithItsCharts() {
        open("posts");

        browser.awaitText("#banner", READY);
        browser.awaitText(POSTS, "blog.posts.id", "Shielding", "enforce", "20");
        browser.awaitText("#fill-chart", "50 %", "of 40 keys");
        browser.awaitText("#rate-chart", "target 1 in 10,000");
        browser.awaitText("#history", "20 rows in", "the daemon started");
        // Half full is half way up.
        browser.eventually(() -> assertThat(browser.find("#fill-chart .line").getDomAttribute("d"))
                .contains(" 50.00"));
        assertThat(browser.driver.getPageSource()).doesNotContain(Database.PASSWORD);
        assertThat((List<?>) browser.driver.executeScript(
                        "return performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allMatch(url -> url.toString().startsWith(daemon.http().url("/")));
    }

    @Test
    void itSaysWhyAFilterIsNotTrusted() {
        open("odd");
        rig.write("RENAME TABLE `" + MARKUP + "` TO gone");
        try {
            browser.awaitText("#banner", "only partly shielded", "odd");
            browser.awaitText(".filter[href='#odd']", "Out of service", MARKUP + " does not exist");
            browser.awaitText("#lag-chart", "red: out of service");
            browser.click("#rebuild");
            browser.awaitText("#rebuild-note", MARKUP + " does not exist");
            assertNoMarkupRan();
        } finally {
            rig.write("RENAME TABLE gone TO `" + MARKUP + "`");
            daemon.awaitReady();
        }
        browser.awaitText("#banner", READY);
    }

    @Test
    void keysAndTableNamesStayText() {
        rig.write("INSERT INTO `" + MARKUP + "` VALUES ('" + MARKUP + "')");
        open("posts");
        browser.click(".filter[href='#odd']");
        browser.awaitText("#name", "odd");

        browser.find("#key").sendKeys(MARKUP, Keys.ENTER);

        browser.awaitText("#verdict", "“" + MARKUP + "”: The row exists");
        browser.awaitText("#facts", "table");
        browser.awaitText("#filters", "blog." + MARKUP + ".name");
        assertNoMarkupRan();
    }

    @Test
    void aLookupTellsPresentFromAbsentAndExplainsABadKey() {
        open("posts");

        lookUp("4", "“4”: The row exists");
        lookUp("5", "“5”: There is no such row");
        lookUp("five", "whole numbers");
    }

    @Test
    void theRebuildButtonWorksThroughAPortForward() {
        long before = rebuilds("posts");
        try (TcpProxy tunnel = TcpProxy.to(daemon.port())) {
            browser.open("http://localhost:" + tunnel.port() + "/#posts");

            browser.click("#rebuild");

            browser.awaitText("#history li", "20 rows in", "asked for");
        }
        daemon.process().await("it is rebuilt", () -> rebuilds("posts") > before);
    }

    @Test
    void aRebuildShowsItsProgressAndCanBeCancelled() {
        rig.write("INSERT INTO large SELECT seq, '' FROM seq_1_to_20000");
        open("large");
        browser.click("#rebuild");
        browser.awaitText("#scan", "Read", "of about");

        browser.click("#cancel");

        browser.awaitText("#history li", "Cancelled");
        browser.awaitText(".filter[href='#large']", "Shielding");
        rig.write("DELETE FROM large");
        // It ends the hold.
        daemon.forceRebuild("large");
    }

    @Test
    void aRebuildThatPassesItsEstimateSaysSo() {
        rig.write("SET STATEMENT sql_log_bin = 0 FOR INSERT INTO large SELECT seq, '' FROM seq_1_to_20000");
        open("large");
        browser.click("#rebuild");
        browser.awaitText("#scan", "rows, more than expected");
        assertThat(browser.find("#progress").getDomAttribute("value")).isNull();
        rig.write("SET STATEMENT sql_log_bin = 0 FOR DELETE FROM large");
        daemon.forceRebuild("large");
    }

    @Test
    void itSaysSoWhileTheDaemonDoesNotAnswer() {
        open("posts");
        daemon.process().freeze();
        try {
            browser.awaitText("#banner", "The daemon does not answer", "The figures below are from");
            assertThat(browser.isEnabled("#rebuild")).isFalse();
            assertThat(browser.find("#figures").getCssValue("opacity"))
                    .as("it stays readable")
                    .isEqualTo("1");
        } finally {
            daemon.process().thaw();
        }
        browser.awaitText("#banner", READY);
    }

    @Test
    void itFitsANarrowWindow() {
        Dimension wide = browser.driver.manage().window().getSize();
        browser.driver.manage().window().setSize(new Dimension(360, 800));
        try {
            open("odd");

            assertThat(browser.driver.executeScript(
                            "const page = document.documentElement; return page.scrollWidth - page.clientWidth"))
                    .isEqualTo(0L);
            assertThat(browser.find("#fill-chart").getLocation().x)
                    .isEqualTo(browser.find("#lag-chart").getLocation().x);
            assertThat(browser.driver.findElements(By.cssSelector("button, input, summary")))
                    .filteredOn(WebElement::isDisplayed)
                    .isNotEmpty()
                    .allMatch(
                            control -> Math.min(control.getSize().width, control.getSize().height) >= 44,
                            "large enough for a thumb");
        } finally {
            browser.driver.manage().window().setSize(wide);
        }
    }

    @Test
    void aStandbyWithATokenAsksForItAndSaysThatItStandsBy() {
        try (DaemonProcess standby =
                settings().set("bloomgate.admin-token", TOKEN).start()) {
            String url = standby.awaitReady().http().url("/");
            browser.open(url);
            browser.awaitText("#banner", "needs its token");
            assertThat(browser.driver.getPageSource()).doesNotContain("blog.posts");

            browser.find("#token").sendKeys("not-" + TOKEN, Keys.ENTER);
            browser.awaitText("#banner", "That is not the token");
            browser.find("#token").sendKeys(TOKEN, Keys.ENTER);

            browser.awaitText("#banner", "This daemon stands by");
            browser.awaitText(POSTS, "Standby");
            assertThat(browser.find("#rebuild").isDisplayed()).isFalse();
            assertThat(browser.driver.getCurrentUrl()).isEqualTo(url);
            assertThat(browser.driver.executeScript("return JSON.stringify([performance.getEntries(), localStorage,"
                            + " sessionStorage, document.cookie, document.documentElement.outerHTML])"))
                    .asString()
                    .contains("/status")
                    .doesNotContain(TOKEN);
        }
    }

    @Test
    void anotherSiteCanNeitherReadNorCommandNorFrame() throws IOException {
        byte[] page = """
                <form method="post" action="%1$smode/posts/off"><button>Send</button></form>
                <iframe src="%1$s"></iframe>""".formatted(daemon.http().url("/")).getBytes(UTF_8);
        HttpServer other = HttpServer.create(Loopback.address(Loopback.freePort()), 0);
        other.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
            exchange.close();
        });
        other.start();
        try {
            browser.open(
                    "http://" + Browser.OTHER_SITE + ":" + other.getAddress().getPort());
            browser.driver.switchTo().frame(0);
            assertThat(browser.driver.findElements(By.id("banner"))).isEmpty();
            browser.driver.switchTo().defaultContent();

            assertThat(fetch(daemon.http().url("/status"), "GET", "cors")).isEqualTo("blocked");
            assertThat(fetch(daemon.http().url("/q/metrics"), "GET", "cors")).isEqualTo("blocked");
            fetch(daemon.http().url("/mode/posts/off"), "POST", "no-cors");
            browser.click("button");
            browser.awaitText("body", "no requests from other web pages");
        } finally {
            other.stop(0);
        }
        assertThat(daemon.status("posts").path("mode").asText()).isEqualTo("enforce");
    }

    @Test
    void aNameThatResolvesToLoopbackGetsNothing() {
        for (String path : List.of("/", "/status", "/trends/posts", "/q/metrics", "/q/health")) {
            browser.open("http://" + Browser.OTHER_SITE + ":" + daemon.port() + path);

            browser.awaitText("body", "answers only at localhost");
        }
    }

    private static void open(String filter) {
        browser.open(daemon.http().url("/#" + filter));
        browser.awaitText("#name", filter);
    }

    private static void lookUp(String key, String expected) {
        browser.find("#key").clear();
        browser.find("#key").sendKeys(key, Keys.ENTER);
        browser.awaitText("#verdict", expected);
    }

    private static Object fetch(String url, String method, String mode) {
        return browser.driver.executeAsyncScript(
                "const [url, method, mode, done] = arguments;"
                        + " fetch(url, {method, mode}).then(answer => answer.text()).then(done, () => done('blocked'))",
                url,
                method,
                mode);
    }

    private static void assertNoMarkupRan() {
        assertThat(browser.driver.findElements(By.cssSelector("main img, #banner img")))
                .isEmpty();
    }

    private static long rebuilds(String filter) {
        return daemon.status(filter).path("rebuilds").asLong();
    }
}
