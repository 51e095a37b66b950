import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * A JVM with as many idle workers as its argument says, and one job that never ends. For each byte
 * on stdin it runs so many billion steps on every core. It then prints the seconds that the jobs
 * took, and the most seconds that one of them took for each second on a core.
 */
public final class Jobs {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    /** Keeps the compiler from dropping the steps. */
    private static volatile long result;

    public static void main(String[] args) throws Exception {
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
            Callable<Double> job = () -> {
                long used = THREADS.getCurrentThreadCpuTime();
                result = compute(steps);
                return (double) (System.nanoTime() - start) / (THREADS.getCurrentThreadCpuTime() - used);
            };
            double stretch = 0;
            for (Future<Double> done : busy.invokeAll(Collections.nCopies(cores, job))) {
                stretch = Math.max(stretch, done.get());
            }
            System.out.println((System.nanoTime() - start) / 1e9 + " " + stretch);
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
