package dev.freshet.control.http;

import dev.freshet.control.Adoptions;
import dev.freshet.control.report.ViewReport;
import dev.freshet.control.report.ViewReports;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.adopt.Candidates;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/adoptions}: the materialized views of the views' database. */
@Component
@Endpoint(id = "adoptions")
@RequiredArgsConstructor
public class AdoptionsEndpoint {
    record Listing(List<Candidates.Candidate> materializedViews) {}

    /** {@code todo} says what is left for the user to do. */
    record Adopted(ViewReport view, String todo) {}

    record Reverted(String reverted, String todo) {}

    private final Candidates candidates;
    private final Adoptions adoptions;
    private final ViewReports reports;

    @ReadOperation
    public Listing list() {
        return new Listing(candidates.all());
    }

    @WriteOperation
    public Adopted adopt(
            @Selector String name,
            @Nullable String source,
            ViewOptions.@Nullable Given options,
            SecurityContext security) {
        View view = adoptions.adopt(name, source, OptionFields.orNothing(options), SqlCaller.roleOf(security));
        return new Adopted(
                reports.named(view.name()),
                source == null
                        ? "Remove every REFRESH MATERIALIZED VIEW of " + view.table()
                                + " from your jobs. It is a table now, so that statement fails."
                        : "The source still has " + name
                                + ". Remove its REFRESH MATERIALIZED VIEW from your jobs once its readers have moved here.");
    }

    @DeleteOperation
    public Reverted revert(@Selector String name, @Nullable Boolean discardRetained, SecurityContext security) {
        View view = adoptions.revert(name, Boolean.TRUE.equals(discardRetained), SqlCaller.roleOf(security));
        return new Reverted(
                view.name(),
                "Schedule REFRESH MATERIALIZED VIEW " + view.table().sql()
                        + " again, since nothing keeps it up to date now.");
    }
}
