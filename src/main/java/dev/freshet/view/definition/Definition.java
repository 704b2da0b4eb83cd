package dev.freshet.view.definition;

import dev.freshet.view.Resolution;
import dev.freshet.view.ViewOptions;
import org.jspecify.annotations.Nullable;

/**
 * A request to create or replace a view.
 *
 * @param version the one that the view must have, if the request says. A view that does not exist has -1.
 * @param caller the role that has asked in SQL, or null for an admin
 * @param resolution that of its query, where the query cannot simply be resolved in the views' database
 */
public record Definition(
        String name,
        ViewOptions options,
        Purpose purpose,
        boolean discardRetained,
        @Nullable Long version,
        @Nullable String caller,
        @Nullable Resolution resolution) {
    public enum Purpose {
        SAVE,
        /** The view is of the configuration. */
        CONFIGURE,
        /** The view replaces the materialized view that has its table's name. */
        ADOPT,
        /** A plain view or some code under the query has changed. The old revision must not come back, since it is no longer the query's meaning. */
        FOLLOW
    }

    public static Definition of(String name, ViewOptions options, Purpose purpose, @Nullable String caller) {
        return new Definition(name, options, purpose, false, null, caller, null);
    }

    public Definition with(@Nullable Resolution found) {
        return new Definition(name, options, purpose, discardRetained, version, caller, found);
    }
}
