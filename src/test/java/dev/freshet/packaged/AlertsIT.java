package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Api;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart's alert rules under {@code promtool}. Each fires on its case in {@code alerts.txt}, alone, and none on a service that is well. */
class AlertsIT {
    private static final String UP = "freshet_database_up 1x120";

    @Test
    void eachRuleFiresOnItsCase(@TempDir Path folder) {
        String chart = Programs.run(
                        Programs.find("helm"),
                        "template",
                        "freshet",
                        "helm/freshet",
                        "--namespace=shop",
                        "--show-only=templates/prometheusrule.yaml",
                        "--set=database.url=jdbc:postgresql://views/views,security.secret=users,alerts.enabled=true")
                .ok();
        Folders.write(
                folder.resolve("rules.yaml"),
                chart.substring(chart.indexOf("  groups:")).stripTrailing().stripIndent());
        List<List<String>> cases = Stream.of(Folders.resource("alerts.txt")
                        .replaceAll("(?m)^#.*\n", "")
                        .strip()
                        .split("\n\n", -1))
                .map(text -> text.lines().toList())
                .toList();

        assertThat(cases.stream().map(lines -> lines.get(0)))
                .containsAll(Pattern.compile("(?<=alert: )\\w+")
                        .matcher(chart)
                        .results()
                        .map(MatchResult::group)
                        .toList());
        Path tests = Folders.write(
                folder.resolve("tests.yaml"),
                Api.json("{rule_files: ['rules.yaml'], tests: [" + Sql.list(cases, AlertsIT::test) + "]}"));
        Programs.run(Programs.find("promtool"), "test", "rules", tests.toString())
                .ok();
    }

    /** A sample a minute, judged after 50 of them. */
    private static String test(List<String> lines) {
        String alert = lines.get(0);
        List<String> series = Stream.concat(
                        lines.stream().skip(1),
                        Stream.of(UP).filter(up -> !alert.matches("FreshetDown|FreshetDatabaseAway")))
                .toList();
        return "{interval: '1m', input_series: [%s], promql_expr_test: [{expr: 'count by (alertname) (ALERTS{alertstate=\"firing\"})', eval_time: '50m', exp_samples: [%s]}]}"
                .formatted(
                        Sql.list(
                                series,
                                line -> line.replaceFirst(
                                        "(\\w+)\\{?([^} ]*)}? (.*)",
                                        "{series: '$1{namespace=\"shop\",service=\"freshet\",$2}', values: '$3'}")),
                        alert.equals("none") ? "" : "{labels: '{alertname=\"" + alert + "\"}', value: 1}");
    }
}
