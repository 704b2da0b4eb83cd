package dev.freshet;

import java.time.Clock;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.ConfigurationPropertiesScan;
import org.springframework.context.annotation.Bean;

/** The service's entry point. */
@SpringBootApplication
@ConfigurationPropertiesScan
public class Freshet {
    public static void main(String[] arguments) {
        SpringApplication.run(Freshet.class, arguments);
    }

    @Bean
    Clock clock() {
        return Clock.systemUTC();
    }
}
