import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Queues ten 3 s jobs on a pool of two. A shutdown hook waits for the pool, so no job is lost if
 * the JVM is asked to stop and is then given the time.
 *
 * <p>Run it with {@code java ThreadPool.java}. System properties change it:
 *
 * <ul>
 *   <li>{@code -Djob.millis=500}: how long a job takes.
 *   <li>{@code -Dport=8080}: a loopback port to hold, as a server would.
 *   <li>{@code -Dthen=wait|return|exit|oom}: what {@code main} does once the jobs are queued.
 * </ul>
 */
public final class ThreadPool {
    private static final int JOBS = 10;
    private static final long JOB_MILLIS = Long.getLong("job.millis", 3000);

    private static final ExecutorService pool = Executors.newFixedThreadPool(2, ThreadPool::worker);
    private static final AtomicInteger finished = new AtomicInteger();
    private static final AtomicInteger workers = new AtomicInteger();

    /** A field, because the collector would close a socket that nothing refers to. */
    private static ServerSocket listener;

    public static void main(String[] args) throws IOException, InterruptedException {
        Integer port = Integer.getInteger("port");
        if (port != null) {
            listener = new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
        }
        Runtime.getRuntime().addShutdownHook(new Thread(ThreadPool::awaitPool, "await-pool"));
        for (int job = 1; job <= JOBS; job++) {
            int number = job;
            pool.submit(() -> work(number));
        }
        System.out.println("queued " + JOBS + " jobs");

        String then = System.getProperty("then", "wait");
        switch (then) {
            case "wait" -> Thread.currentThread().join();
            case "return" -> { }
            case "exit" -> System.exit(3);
            case "oom" -> exhaustHeap();
            default -> throw new IllegalArgumentException("unknown -Dthen=" + then);
        }
    }

    /** Workers are daemon threads, so that the hook alone keeps the JVM up for them. */
    private static Thread worker(Runnable task) {
        Thread thread = new Thread(task, "pool-worker-" + workers.incrementAndGet());
        thread.setDaemon(true);
        return thread;
    }

    private static Void work(int number) throws InterruptedException {
        Thread.sleep(JOB_MILLIS);
        finished.incrementAndGet();
        System.out.println("job " + number + " done");
        return null;
    }

    private static void awaitPool() {
        System.out.println("shutdown hook: waiting for the pool");
        pool.shutdown();
        try {
            pool.awaitTermination(1, TimeUnit.HOURS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        System.out.println("finished " + finished + " of " + JOBS + " jobs");
    }

    /** Asks for an array that is larger than the whole heap. */
    private static void exhaustHeap() {
        long longs = Runtime.getRuntime().maxMemory() / Long.BYTES + 1;
        System.out.println(new long[(int) Math.min(longs, Integer.MAX_VALUE)].length);
    }
}
