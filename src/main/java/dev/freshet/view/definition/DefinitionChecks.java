package dev.freshet.view.definition;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.Callers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.inspect.QueryResolver;
import dev.freshet.view.storage.NextTables;
import dev.freshet.view.storage.ViewTables;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** All that can refuse a definition. A dry run ends here, and so refuses what the real request would. */
@Component
@RequiredArgsConstructor
final class DefinitionChecks {
    private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^\\p{Cntrl}/\\\\%;]+");

    private final Views views;
    private final Plans plans;
    private final ViewInputs inputs;
    private final ViewTables tables;
    private final NextTables nextTables;
    private final RetainedLoss retained;
    private final Holds holds;
    private final Callers callers;
    private final QueryResolver resolver;

    /** Under the lock on definitions. It changes nothing but the marks on retained ranges that the definition gives up. */
    PlannedView check(Definition request, @Nullable View known) {
        checkName(request, known);
        ViewOptions options = placed(request.name(), request.options(), known);
        TableName table = options.tableOf(request.name());
        String caller = request.caller();
        if (known == null) {
            checkTable(request, table);
        } else if (caller != null) {
            callers.requireRightTo(caller, known);
        }
        refuseSharedTopic(request.name(), options.topic());

        PlannedView planned = plans.revise(request.name(), options, known, request.resolution());
        Revision revision = planned.view().revision();
        if (caller != null) {
            callers.check(caller, planned);
        }
        if (views.reaches(revision, request.name())) {
            throw QueryFault.invalid(
                            "The view " + request.name() + " would read itself, through "
                                    + String.join(", ", revision.upstream()),
                            revision.upstream().toArray(String[]::new))
                    .in(options.query());
        }
        if (known == null || !known.revision().meaning().equals(revision.meaning())) {
            holds.refuseInexact(revision);
        }
        if (known != null) {
            retained.replacing(known, revision, request.discardRetained());
        }
        if (tables.isMaterializedView(table)) {
            resolver.refuseHiddenRows(table, revision);
        }
        if (known == null ? request.purpose() == Definition.Purpose.ADOPT : !tables.fits(planned)) {
            inputs.refuseMissingColumns(table, planned.columns());
            nextTables.rehearse(planned);
        }
        return planned;
    }

    /** A view stays in its table. Otherwise a view that was meant for another schema would overwrite one of the same name. */
    static ViewOptions placed(String name, ViewOptions options, @Nullable View known) {
        TableName table = known != null && options.table() == null ? known.table() : options.tableOf(name);
        if (known != null && !table.equals(known.table())) {
            throw ErrorCode.NAME_TAKEN.error(
                    "The view %s is stored in %s. Give the one in %s another name, such as %3$s."
                            .formatted(name, known.table(), table));
        }
        return options.storedIn(table.equals(new TableName(TableName.VIEWS, name)) ? null : table);
    }

    private static void checkName(Definition request, @Nullable View known) {
        String name = request.name();
        if (!NAME.matcher(name).matches() || !Sql.fit(name).equals(name) || name.startsWith(Index.PREFIX)) {
            throw ViewOptions.invalid(
                    "A view's name has at most 63 bytes, no slash, percent sign, semicolon or control character, is not . or .., and does not begin with "
                            + Index.PREFIX);
        }
        Long version = request.version();
        long current = known == null ? -1 : known.version();
        if (version != null && version != current) {
            throw ErrorCode.CONFLICT.error("The view %s was %s meanwhile, so nothing was changed. Read it again."
                    .formatted(name, current < 0 ? "dropped" : version < 0 ? "created" : "changed"));
        }
    }

    private void checkTable(Definition request, TableName table) {
        views.storedIn(table).ifPresent(other -> {
            throw ErrorCode.NAME_TAKEN.error(table + " is the table of the view " + other.name() + ".");
        });
        boolean adopts = request.purpose() == Definition.Purpose.ADOPT && tables.isMaterializedView(table);
        if (!adopts) {
            tables.refuseTaken(table);
        }
        inputs.readersOf(table).stream().findFirst().ifPresent(reader -> {
            throw ErrorCode.NAME_TAKEN.error("The view %s waits for a table %s to come back. Choose another name."
                    .formatted(views.nameOf(reader.viewId()), table));
        });
        if (request.caller() != null && adopts) {
            callers.requireRightToAdopt(request.caller(), table);
        } else if (request.caller() != null) {
            callers.requireCreate(request.caller(), table.schema());
        }
    }

    private void refuseSharedTopic(String name, @Nullable String topic) {
        for (View other : topic == null ? List.<View>of() : views.all()) {
            if (!other.name().equals(name)
                    && Objects.equals(topic, other.options().topic())) {
                throw ErrorCode.NAME_TAKEN.error(
                        "The view " + other.name() + " already sends to the topic " + topic + ".");
            }
        }
    }
}
