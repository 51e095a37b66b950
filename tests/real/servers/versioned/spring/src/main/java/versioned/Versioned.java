package versioned;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** support/deploys.py says what it answers. */
@SpringBootApplication
@RestController
public class Versioned {
    private final ApplicationAvailability availability;

    Versioned(ApplicationAvailability availability) {
        this.availability = availability;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Versioned.class, arguments);
    }

    @RequestMapping("/")
    ResponseEntity<String> answer(@RequestParam(defaultValue = "0") long ms)
            throws InterruptedException {
        boolean isReady = availability.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC;
        Thread.sleep(ms);
        return ResponseEntity.status(isReady ? 200 : 503).body(System.getenv("VERSION"));
    }
}
