package dev.freshet.view.barrier;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;

interface BarrierRepository extends JpaRepository<BarrierEntry, Long> {
    List<BarrierEntry> findByViewIdOrderById(int viewId);
}
