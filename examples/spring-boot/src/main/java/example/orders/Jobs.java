package example.orders;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;

/** The application's own pool, threads job-1 and job-2. Spring does not know that it exists. */
@Component
class Jobs {
    private final ExecutorService pool =
            Executors.newFixedThreadPool(2, new CustomizableThreadFactory("job-"));

    void queue(long millis) {
        pool.submit(() -> {
            System.out.println("job started");
            Thread.sleep(millis);
            System.out.println("job done");
            return null;
        });
    }

    ExecutorService pool() {
        return pool;
    }
}
