package dev.freshet.view.storage;

import org.springframework.data.jpa.repository.JpaRepository;

public interface Baselines extends JpaRepository<Baseline, Integer> {}
