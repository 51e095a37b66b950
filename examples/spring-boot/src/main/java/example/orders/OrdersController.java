package example.orders;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrdersController {
    private final Jobs jobs;

    OrdersController(Jobs jobs) {
        this.jobs = jobs;
    }

    @GetMapping("/health")
    String health() {
        return "ok\n";
    }

    /** Answers after {@code ms} milliseconds. */
    @RequestMapping("/work")
    String work(@RequestParam long ms) throws InterruptedException {
        System.out.println("request started");
        Thread.sleep(ms);
        return "done\n";
    }

    /** Answers at once, and leaves {@code ms} milliseconds of work to the pool. */
    @PostMapping("/jobs")
    @ResponseStatus(HttpStatus.ACCEPTED)
    String queue(@RequestParam long ms) {
        jobs.queue(ms);
        return "queued\n";
    }
}
