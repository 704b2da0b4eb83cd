package dev.freshet.refresh.queue;

import java.util.List;
import org.springframework.data.domain.Limit;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

interface TaskRepository extends JpaRepository<Task, Long> {
    List<Task> findByViewIdOrderByIdDesc(int viewId, Limit limit);

    @Query("""
            SELECT t FROM Task t WHERE t.id IN (
                SELECT (SELECT max(n.id) FROM Task n WHERE n.viewId = v.id AND n.finishedAt IS NOT NULL) FROM ViewDefinition v)""")
    List<Task> findLastFinished();
}
