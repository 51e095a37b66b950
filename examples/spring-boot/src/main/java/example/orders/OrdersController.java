package example.orders;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrdersController {
    private final Jobs jobs;
    private final SpringJobs springJobs;

    OrdersController(Jobs jobs, SpringJobs springJobs) {
        this.jobs = jobs;
        this.springJobs = springJobs;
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

    /** Answers at once, and leaves {@code ms} milliseconds of work to a job. */
    @PostMapping("/jobs")
    @ResponseStatus(HttpStatus.ACCEPTED)
    String queue(@RequestParam long ms, @RequestParam(defaultValue = "pool") String kind)
            throws InterruptedException {
        switch (kind) {
            case "pool" -> jobs.queue(ms);
            case "call" -> jobs.queueCall(ms);
            case "async" -> springJobs.start(ms);
            case "scheduled" -> springJobs.leaveForTimer(ms);
            default -> throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "unknown kind");
        }
        return "queued\n";
    }
}
