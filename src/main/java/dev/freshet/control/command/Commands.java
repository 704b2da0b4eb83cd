package dev.freshet.control.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.Freshet;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.Lifecycle;
import org.springframework.context.LifecycleProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.context.support.DefaultLifecycleProcessor;

/** Runs the command that the jar was started with. */
@Configuration(proxyBeanMethods = false)
@Profile(Freshet.COMMAND)
class Commands {
    @Bean
    ApplicationRunner command(ApplicationContext context) {
        return arguments -> {
            List<String> words = arguments.getNonOptionArgs();
            if (words.size() > 1 || !context.getEnvironment().containsProperty("spring.datasource.url")) {
                throw new IllegalArgumentException("""
                        Usage: java -jar freshet.jar check postgresql://role:password@host:5432/shop
                               java -jar freshet.jar uninstall --spring.datasource.url=... [the service's other options] [--confirm=DATABASE]""");
            }
            if (words.get(0).equals("check")) {
                context.getBean(Check.class).run(System.out);
            } else {
                context.getBean(Uninstall.class).run(System.out, () -> confirmation(arguments));
            }
        };
    }

    /** In place of Spring's own, which would start every loop of the service. */
    @Bean
    LifecycleProcessor lifecycleProcessor() {
        return new DefaultLifecycleProcessor() {
            @Override
            protected Map<String, Lifecycle> getLifecycleBeans() {
                return Map.of();
            }
        };
    }

    /** Only from the command line or the keyboard, so that no configuration file can confirm for good. */
    private static String confirmation(ApplicationArguments arguments) {
        List<String> given = arguments.getOptionValues("confirm");
        return given != null
                ? String.join(" ", given)
                : new BufferedReader(new InputStreamReader(System.in, UTF_8))
                        .lines()
                        .findFirst()
                        .orElse("");
    }
}
