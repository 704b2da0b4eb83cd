package dev.freshet.source.parts;

import dev.freshet.source.config.Source;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Marks a class of which each running source has an instance of its own. Its constructor may take the {@link Source},
 * the records of the source's two origins, other such parts and any bean of the service.
 */
@Retention(RetentionPolicy.RUNTIME)
public @interface PerSource {
    /** Restricts the part to sources with this kind of {@code ChangeOrigin} or {@code SchemaOrigin}. */
    Class<?> value() default Source.class;
}
