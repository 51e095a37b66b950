import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A JVM with as many idle workers as its argument says, and one job that never ends. For each byte
 * on stdin it runs so many billion steps on every core, and prints the nanoseconds that they took.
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
        for (int size = 1; size != -1; size = System.in.read()) {
            long steps = size * 1_000_000_000L;
            long start = System.nanoTime();
            busy.invokeAll(Collections.<Callable<Long>>nCopies(cores, () -> compute(steps)));
            System.out.println(System.nanoTime() - start);
        }
        System.exit(0);
    }

    private static long compute(long steps) {
        long state = 1;
        for (long step = 0; step < steps; step++) {
            state ^= state << 13;
            state ^= state >>> 7;
        }
        return state;
    }
}
