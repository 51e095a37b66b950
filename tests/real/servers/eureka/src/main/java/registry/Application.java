package registry;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.netflix.eureka.server.EnableEurekaServer;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** Eureka's server under the profile "server", and otherwise a node with Eureka's client. */
@SpringBootApplication
public class Application {
    @Configuration
    @Profile("server")
    @EnableEurekaServer
    static class Server {}

    public static void main(String[] args) {
        SpringApplication.run(Application.class, args);
    }
}
