package example.orders;

import java.util.concurrent.TimeUnit;
import org.apache.catalina.connector.Connector;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * {@code --stopping=pause}: the remedy from before Spring Boot 2.3. It pauses Tomcat's connector
 * and waits for the request threads, but not for the application's pool.
 */
@Component
@Profile("pause")
class ConnectorPause implements TomcatConnectorCustomizer {
    private volatile Connector connector;

    @Override
    public void customize(Connector connector) {
        this.connector = connector;
    }

    @EventListener(ContextClosedEvent.class)
    void awaitRequests() throws InterruptedException {
        connector.pause();
        if (connector.getProtocolHandler().getExecutor() instanceof ThreadPoolExecutor requests) {
            requests.shutdown();
            requests.awaitTermination(30, TimeUnit.SECONDS);
        }
    }
}
