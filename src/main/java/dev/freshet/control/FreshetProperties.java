package dev.freshet.control;

import dev.freshet.Limits;
import dev.freshet.refresh.queue.Announcements;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.source.Sources;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.view.ViewOptions;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Everything under {@code freshet}. A property that is not known here stops the start-up.
 *
 * @param sources Origins of changes, by name.
 * @param views Views to create or replace at start-up, by name.
 */
@ConfigurationProperties(prefix = "freshet", ignoreUnknownFields = false)
public record FreshetProperties(
        @DefaultValue Security security,
        @DefaultValue Map<String, SourceOptions> sources,
        @DefaultValue Map<String, ViewOptions.Given> views,

        @DefaultValue @NestedConfigurationProperty RefreshSettings refresh,

        @DefaultValue @NestedConfigurationProperty Limits limits,

        @DefaultValue Topic requests,
        @DefaultValue Topic results) {

    /**
     * Where tasks are asked for, or announced.
     *
     * @param topic Kafka topic. With none, the feature is off.
     */
    public record Topic(@Nullable String topic) {}

    /**
     * The two users of HTTP Basic. With no password, there is no such user.
     *
     * @param adminPassword Password of the user admin, who may read and write.
     * @param viewerPassword Password of the user viewer, who may only read.
     */
    public record Security(
            @Nullable String adminPassword, @Nullable String viewerPassword) {
        @Override
        public String toString() {
            return "Security[passwords hidden]";
        }
    }

    /** Hands each package its own part. */
    @Configuration(proxyBeanMethods = false)
    static class Parts {
        /** For the endpoints, the scheduler and the heartbeat, beside one for each task and two for each source. */
        private static final int SPARE_CONNECTIONS = 4;

        @Bean
        Sources.Configured configuredSources(FreshetProperties properties) {
            return new Sources.Configured(properties.sources());
        }

        @Bean
        RefreshSettings refreshSettings(
                FreshetProperties properties, @Value("${spring.datasource.hikari.maximum-pool-size}") int connections) {
            int needed =
                    properties.refresh().threads() + 2 * properties.sources().size() + SPARE_CONNECTIONS;
            if (needed > connections) {
                throw new IllegalArgumentException(
                        "Refreshes could starve ingest and the endpoints. Set spring.datasource.hikari.maximum-pool-size to at least "
                                + needed + ", or lower freshet.refresh.threads.");
            }
            return properties.refresh();
        }

        @Bean
        Announcements.Settings announcementSettings(FreshetProperties properties) {
            return new Announcements.Settings(properties.results().topic());
        }

        @Bean
        Limits limits(FreshetProperties properties) {
            return properties.limits();
        }
    }
}
