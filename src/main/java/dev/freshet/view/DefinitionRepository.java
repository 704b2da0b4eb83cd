package dev.freshet.view;

import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;

public interface DefinitionRepository extends JpaRepository<ViewDefinition, Integer> {
    Optional<ViewDefinition> findByName(String name);
}
