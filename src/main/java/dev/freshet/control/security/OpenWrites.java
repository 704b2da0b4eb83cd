package dev.freshet.control.security;

import dev.freshet.ErrorCode;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.springframework.web.filter.OncePerRequestFilter;

/** A POST may wait for a task. Bounding them leaves threads for probes, for reads, and for cancelling. */
final class OpenWrites extends OncePerRequestFilter {
    private final Semaphore room;

    OpenWrites(int limit) {
        this.room = new Semaphore(limit);
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (!request.getMethod().equals("POST")) {
            chain.doFilter(request, response);
        } else if (room.tryAcquire()) {
            try {
                chain.doFilter(request, response);
            } finally {
                room.release();
            }
        } else {
            WriteGuard.refuse(
                    response,
                    429,
                    ErrorCode.LIMIT_EXCEEDED,
                    "Too many requests are waiting (freshet.limits.open-requests). Send this one later, or cancel some tasks.");
        }
    }
}
