package dev.freshet.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Browser;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import java.net.URLEncoder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** A service with a shop of three orders and the endpoints on a port of their own, and Chromium, which uses the keyboard alone. */
abstract class PageRig {
    static final String MARKUP = "<img src=x onerror=alert(1)>";
    static final String TOTALS = "SELECT dt, sum(amount) FROM shop.orders GROUP BY dt";
    private static final String ORDERS = """
            {"op":"create_table","table":"shop.orders","key":["id"],"partitionBy":"dt",
             "columns":[{"name":"id","type":"int"},{"name":"dt","type":"date"},{"name":"amount","type":"int"}],
             "partitions":[{"partition":"january","from":"2026-01-01","to":"2026-02-01"},{"partition":"february","from":"2026-02-01","to":"2026-03-01"}]}""";

    static Service service;
    static Api api;
    static String topic;
    static Browser browser;

    @BeforeAll
    static void start() {
        browser = new Browser();

        topic = Servers.kafka().topic(Servers.name("page"), 1);

        service = new Service(
                Servers.newDatabase(),
                "--management.server.port=" + Ports.free(),
                "--management.server.address=127.0.0.1",
                "--freshet.sources.store.format=freshet-json",
                "--freshet.sources.store.topics=" + topic);
        api = service.api;
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.close();
            service.close();
        }
    }

    @BeforeEach
    void fill() {
        send(
                "{\"op\":\"drop_table\",\"table\":\"shop.orders\"}",
                ORDERS,
                order(1, "2026-01-10", "5"),
                order(2, "2026-02-10", "7"));
        api.drained("store");
    }

    @AfterEach
    void close() {
        try {
            assertThat(browser.errors()).isEmpty();
            assertThat(browser.count("img"))
                    .as("elements made from a user's text")
                    .isZero();
        } finally {
            browser.leave();
            service.db
                    .column("SELECT name FROM freshet.view_definition ORDER BY id DESC")
                    .forEach(view ->
                            api.drop(URLEncoder.encode(view, UTF_8).replace("+", "%20") + "?discardRetained=true"));
            api.act("store", "acknowledge");
        }
    }

    static void signIn(String screen) {
        browser.signIn(api, "admin", Api.ADMIN_PASSWORD, screen);
    }

    static void build(String view, String query, String options) {
        api.define(view, query, options);
        api.refreshed(view, "{}");
    }

    static void send(String... records) {
        Servers.kafka().sendAll(topic, records);
    }

    static String order(int id, String day, String amount) {
        return "{\"op\":\"insert\",\"table\":\"shop.orders\",\"after\":{\"id\":%d,\"dt\":\"%s\",\"amount\":%s}}"
                .formatted(id, day, amount);
    }
}
