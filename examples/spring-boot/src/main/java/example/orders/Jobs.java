package example.orders;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;

/** The application's own pool, threads job-1 and job-2. Spring does not know that it exists. */
@Component
class Jobs {
    private final ExecutorService pool =
            Executors.newFixedThreadPool(2, new CustomizableThreadFactory("job-"));
    private final URI ledger;

    Jobs(@Value("${ledger.url}") URI ledger) {
        this.ledger = ledger;
    }

    static Void work(long millis) throws InterruptedException {
        System.out.println("job started");
        Thread.sleep(millis);
        System.out.println("job done");
        return null;
    }

    void queue(long millis) {
        pool.submit(() -> work(millis));
    }

    /** To the kernel, a thread that waits for this answer looks like an idle one. */
    void queueCall(long millis) {
        HttpRequest request = HttpRequest.newBuilder(ledger.resolve("/work?ms=" + millis)).build();
        pool.submit(() -> {
            System.out.println("job started");
            try (HttpClient client = HttpClient.newHttpClient()) {
                client.send(request, HttpResponse.BodyHandlers.discarding());
            }
            System.out.println("job done");
            return null;
        });
    }

    ExecutorService pool() {
        return pool;
    }
}
