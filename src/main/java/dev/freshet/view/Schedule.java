package dev.freshet.view;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.scheduling.support.CronExpression;

/** A duration, or a cron expression with or without a field for seconds. */
public interface Schedule {
    Duration SHORTEST = Duration.ofMillis(100);

    Instant next(Instant after, ZoneId zone);

    static Schedule parse(String text) {
        String schedule = text.strip();
        try {
            if (schedule.contains(" ") || schedule.startsWith("@")) {
                CronExpression cron =
                        CronExpression.parse(schedule.split("\\s+", -1).length == 5 ? "0 " + schedule : schedule);
                if (cron.next(Instant.EPOCH.atZone(ZoneOffset.UTC)) != null) {
                    return (after, zone) ->
                            requireNonNull(cron.next(after.atZone(zone))).toInstant();
                }
            } else {
                Duration period = DurationStyle.detectAndParse(schedule, ChronoUnit.SECONDS);
                if (period.compareTo(SHORTEST) >= 0 && period.toDays() < 36_500) {
                    return (after, zone) -> after.plus(period);
                }
            }
        } catch (IllegalArgumentException unread) {
            throw ViewOptions.invalid("The schedule '" + text
                    + "' is neither a duration, such as 30s, nor a cron expression: " + unread.getMessage());
        }
        throw ViewOptions.invalid("The schedule '" + text + "' never comes, or comes more often than every 100ms");
    }
}
