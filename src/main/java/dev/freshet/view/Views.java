package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Sql;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Finds views, and the views that they read. */
@Component
public final class Views {
    private final DefinitionRepository definitions;

    Views(DefinitionRepository definitions) {
        this.definitions = definitions;
    }

    public Optional<View> find(String name) {
        return definitions.findByName(Sql.storable(name)).map(ViewDefinition::read);
    }

    public Optional<View> find(int id) {
        return definitions.findById(id).map(ViewDefinition::read);
    }

    public View named(String name) {
        return find(name).orElseThrow(() -> notFound(name));
    }

    public static FreshetException notFound(String name) {
        return new FreshetException(ErrorCode.NOT_FOUND, "There is no view " + name + ". GET views lists them.");
    }

    public List<View> all() {
        return definitions.findAll().stream()
                .map(ViewDefinition::read)
                .sorted(Comparator.comparing(View::name))
                .toList();
    }

    /** The views that a revision reads, at any depth, each after those that it reads itself. */
    public List<View> upstreamOf(Revision revision) {
        Map<String, View> found = new LinkedHashMap<>();
        collect(revision, found, new HashSet<>());
        return List.copyOf(found.values());
    }

    /** Whether a revision reads this view at any depth, also through a query that may yet come back. */
    public boolean reaches(Revision revision, String name) {
        Set<String> seen = new HashSet<>(revision.upstream());
        Deque<String> open = new ArrayDeque<>(seen);
        while (!open.isEmpty()) {
            find(open.pop()).stream()
                    .flatMap(view -> Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous())))
                    .flatMap(each -> each.upstream().stream())
                    .filter(seen::add)
                    .forEach(open::push);
        }
        return seen.contains(name);
    }

    private void collect(Revision revision, Map<String, View> found, Set<String> seen) {
        for (String name : revision.upstream()) {
            if (seen.add(name)) {
                find(name).ifPresent(view -> {
                    collect(view.revision(), found, seen);
                    found.put(name, view);
                });
            }
        }
    }
}
