package dev.freshet;

import java.time.Clock;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.properties.ConfigurationPropertiesScan;
import org.springframework.context.annotation.Bean;

/** The service's entry point. */
@SpringBootApplication
@ConfigurationPropertiesScan
public class Freshet {
    /** The Spring profile under which the jar runs one command, and starts none of the service's work. */
    public static final String COMMAND = "command";

    public static void main(String[] arguments) {
        switch (arguments.length == 0 ? "" : arguments[0]) {
            case "source-script" -> System.out.print(Resources.text(Resources.SOURCE_SCRIPT));
            case "check" ->
                command(Stream.of(arguments)
                        .map(argument -> argument.matches("(?s)(jdbc:)?postgres(ql)?:.*")
                                ? "--spring.datasource.url=" + argument
                                : argument));
            case "uninstall" -> command(Stream.of(arguments));
            default -> SpringApplication.run(Freshet.class, arguments);
        }
    }

    /** A failure is told by its innermost cause, since those around it only name Spring's beans. */
    private static void command(Stream<String> arguments) {
        try {
            System.exit(SpringApplication.exit(new SpringApplicationBuilder(Freshet.class)
                    .profiles(COMMAND)
                    .run(arguments.toArray(String[]::new))));
        } catch (RuntimeException error) {
            System.err.println(FreshetException.mostTellingCause(error).getMessage());
            System.exit(1);
        }
    }

    @Bean
    Clock clock() {
        return Clock.systemUTC();
    }

    @Bean
    QueryClock queryClock(Clock clock) {
        return new QueryClock(clock);
    }
}
