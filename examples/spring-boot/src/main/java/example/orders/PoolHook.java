package example.orders;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** {@code --stopping=hook}: a JVM shutdown hook waits for the pool, but not for web requests. */
@Component
@Profile("hook")
final class PoolHook {
    PoolHook(Jobs jobs) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> await(jobs.pool()), "await-pool"));
    }

    private static void await(ExecutorService pool) {
        pool.shutdown();
        try {
            pool.awaitTermination(30, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
