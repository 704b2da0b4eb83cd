package dev.freshet.view;

import org.springframework.data.jpa.repository.JpaRepository;

public interface Baselines extends JpaRepository<Baseline, Integer> {}
