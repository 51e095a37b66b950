import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A JVM with as many idle workers as its argument says, and one job that never ends. For each byte
 * on stdin it runs a fixed computation on every core, and prints the nanoseconds that it took.
 */
public final class Jobs {
    public static void main(String[] args) throws IOException, InterruptedException {
        int workers = Integer.parseInt(args[0]);
        ExecutorService idle = Executors.newFixedThreadPool(workers);
        idle.invokeAll(Collections.nCopies(workers, () -> null));
        idle.submit(() -> {
            new CountDownLatch(1).await();
            return null;
        });

        int cores = Runtime.getRuntime().availableProcessors();
        ExecutorService busy = Executors.newFixedThreadPool(cores);
        do {
            long start = System.nanoTime();
            busy.invokeAll(Collections.<Callable<Long>>nCopies(cores, Jobs::compute));
            System.out.println(System.nanoTime() - start);
        } while (System.in.read() != -1);
        System.exit(0);
    }

    private static long compute() {
        long state = 1;
        for (long step = 0; step < 1_000_000_000L; step++) {
            state ^= state << 13;
            state ^= state >>> 7;
        }
        return state;
    }
}
