package dev.freshet.view.storage;

import org.springframework.data.jpa.repository.JpaRepository;

public interface Baselines extends JpaRepository<Baseline, Integer> {
    /** A SELECT of what each baseline says of whether its view has work to do. */
    String STATES =
            "SELECT view_id, meaning IS NOT NULL AS built, definition_version, reads_clock, stale, followed_version, as_of FROM freshet.baseline";
}
