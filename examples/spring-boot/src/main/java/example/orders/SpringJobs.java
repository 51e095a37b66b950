package example.orders;

import java.util.concurrent.atomic.AtomicLong;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Jobs on Spring's own threads, which {@code spring.threads.virtual.enabled} makes virtual. */
@Component
class SpringJobs {
    private final AtomicLong pendingMillis = new AtomicLong();

    @Async
    void start(long millis) throws InterruptedException {
        Jobs.work(millis);
    }

    void leaveForTimer(long millis) {
        pendingMillis.addAndGet(millis);
    }

    @Scheduled(fixedRate = 500)
    void onTimer() throws InterruptedException {
        long millis = pendingMillis.getAndSet(0);
        if (millis > 0) {
            Jobs.work(millis);
        }
    }
}
