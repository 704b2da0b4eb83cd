package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import tools.jackson.databind.JsonNode;

/** Headless Chromium. Screenshots go to {@code target/screenshots}. */
public final class Browser implements AutoCloseable {
    private final ChromeDriver driver;
    private String address;

    public Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.find("chromium", "chromium-browser", "google-chrome"))
                .addArguments(
                        "--headless",
                        "--hide-scrollbars",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File(Programs.find("chromedriver")))
                        .usingAnyFreePort()
                        .build(),
                options);
        look(1200, "light");
    }

    /** Opens a screen in a new tab, which has no drafts. */
    public void signIn(Api api, String user, String password, String screen) {
        leave();
        address = api.address().replace("//", "//" + user + ":" + password + "@");
        open(screen);
    }

    /** Closes the page, so that it stops asking the service. */
    public void leave() {
        String old = driver.getWindowHandle();
        String next = driver.switchTo().newWindow(WindowType.TAB).getWindowHandle();
        driver.switchTo().window(old).close();
        driver.switchTo().window(next);
        look(1200, "light");
    }

    public void open(String screen) {
        driver.get(address + "/#/" + screen);
    }

    public void look(int width, String colours) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 700, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colours))));
    }

    public void sees(String... texts) {
        Wait.asserted(() -> assertThat(text()).contains(texts));
    }

    public void seesNo(String text) {
        Wait.asserted(() -> assertThat(text()).doesNotContain(text));
    }

    /** By the keyboard alone: Tab until the control whose text has this in it holds the focus, and then Enter. */
    public void press(String label) {
        tabTo("focused.matches('a, button, summary') && focused.innerText.split('\\n').includes(arguments[0])", label)
                .sendKeys(Keys.ENTER);
    }

    /** The field's name, or its placeholder. */
    public void type(String field, String text) {
        tabTo("['name', 'placeholder'].some(name => focused.getAttribute(name) === arguments[0])", field)
                .sendKeys(Keys.chord(Keys.CONTROL, "a"), text);
    }

    /** To whatever has the focus. */
    public void keys(CharSequence... keys) {
        driver.switchTo().activeElement().sendKeys(keys);
    }

    public String run(String script) {
        return String.valueOf(driver.executeScript(script));
    }

    /** The texts of the elements. */
    public List<String> texts(String selector) {
        return Api.JSON
                .readTree(String.valueOf(driver.executeScript(
                        "return JSON.stringify([...document.querySelectorAll(arguments[0])].map(each => each.innerText))",
                        selector)))
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    /** Light and dark, wide and narrow. It ends wide and light. */
    public void screenshots(String name) throws IOException {
        for (int width : List.of(380, 1200)) {
            for (String colours : List.of("dark", "light")) {
                look(width, colours);
                Wait.until(
                        name + " fits the window",
                        () -> run("return document.documentElement.scrollWidth <= innerWidth")
                                .equals("true"));
                screenshot(name + "-" + width + "-" + colours);
            }
        }
    }

    public int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    /** Scripts' errors, and what the content security policy has blocked. A refusal by an endpoint is neither. */
    public List<String> errors() {
        return driver.manage().logs().get("browser").getAll().stream()
                .filter(entry -> entry.getLevel().getName().equals("SEVERE")
                        && !entry.getMessage().contains("/actuator/"))
                .map(String::valueOf)
                .toList();
    }

    private void screenshot(String name) throws IOException {
        Object image = driver.executeCdpCommand("Page.captureScreenshot", Map.of("captureBeyondViewport", true))
                .get("data");
        Files.write(
                Files.createDirectories(Path.of("target", "screenshots")).resolve(name + ".png"),
                Base64.getDecoder().decode(image.toString()));
    }

    /** Presses Tab until the element {@code focused} meets a condition, which is in JavaScript and gets the text as its argument. */
    private WebElement tabTo(String condition, String text) {
        Wait.patiently(Duration.ofSeconds(60))
                .alias(text + " has the focus")
                .pollInterval(Duration.ofMillis(5))
                .until(() -> {
                    if (Boolean.TRUE.equals(driver.executeScript(
                            "const focused = document.activeElement; return " + condition, text))) {
                        return true;
                    }
                    new Actions(driver).sendKeys(Keys.TAB).perform();
                    return false;
                });
        return driver.switchTo().activeElement();
    }

    public String text() {
        return String.valueOf(driver.executeScript("return document.body.innerText"));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
