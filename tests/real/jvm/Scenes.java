import java.io.File;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Sets up the scenes that its arguments name, and prints "ready". Jobs wait on a future until a
 * file named "go" appears. It is Java 8, and reaches what is newer by reflection.
 */
public final class Scenes {
    private static final CompletableFuture<Void> go = new CompletableFuture<>();
    private static final long HOUR = TimeUnit.HOURS.toMillis(1);

    public static void main(String[] scenes) throws Exception {
        boolean returns = false;
        for (String scene : scenes) {
            switch (scene) {
                case "idle": idle(); break;
                case "jobs": jobs(Executors.newCachedThreadPool(named("order-processing-job-"))); break;
                case "fork-join": jobs(new ForkJoinPool(2)); break;
                case "virtual": jobs(virtual("task-")); break;
                case "virtual-io": virtual("io-").submit(Scenes::awaitNobody).get(); break;
                case "emoji": jobs(Executors.newCachedThreadPool(named("job-\uD83D\uDE80-"))); break;
                case "stage": stage(); break;
                case "computing": Executors.newSingleThreadExecutor().submit(() -> spin(go)); break;
                case "spinner": start("spinner", () -> spin(new CompletableFuture<>())); break;
                case "stuck-hook": hook(Scenes::flush); break;
                case "deadlock": deadlock(); break;
                case "joining-hook": joiningHook(); break;
                case "non-daemon": nonDaemon(); returns = true; break;
                default: crowd(Integer.parseInt(scene));
            }
        }
        System.out.println("ready");
        while (!returns && !new File("go").exists()) {
            Thread.sleep(20);
        }
        go.complete(null);
        new CountDownLatch(returns ? 0 : 1).await();
    }

    /** Every kind of thread that only waits for work. */
    private static void idle() throws Exception {
        Executors.newFixedThreadPool(1, named("fixed-")).submit(() -> { }).get();
        Executors.newCachedThreadPool(named("cached-")).submit(() -> { }).get();
        Executors.newScheduledThreadPool(1, named("scheduling-")).schedule(() -> { }, 1, TimeUnit.HOURS);
        new ForkJoinPool(1).submit(() -> { }).get();
        new Timer("timer").schedule(new TimerTask() { @Override public void run() { } }, HOUR);
        start("consumer", () -> new LinkedBlockingQueue<Runnable>().poll(1, TimeUnit.HOURS));
        ExecutorService server = Executors.newCachedThreadPool(named("server-"));
        server.submit(() -> new ServerSocket(0, 0, InetAddress.getLoopbackAddress()).accept());
        server.submit(() -> Selector.open().select());
        new ProcessBuilder("cat").start();
    }

    private static void jobs(ExecutorService pool) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(2);
        for (int job = 0; job < 2; job++) {
            pool.submit(() -> process(started));
        }
        started.await();
    }

    private static Void process(CountDownLatch started) throws Exception {
        started.countDown();
        go.get();
        System.out.println("job done");
        return null;
    }

    /** On two cores or fewer, JDKs before 25 run this on a plain thread of its own. */
    private static void stage() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        CompletableFuture.completedFuture(0).thenRunAsync(plain(() -> process(started)));
        started.await();
    }

    /** On a virtual thread this starts the JDK's pollers, which are virtual threads too. */
    private static boolean awaitNobody() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(10);
            return server.accept() != null;
        } catch (SocketTimeoutException expected) {
            return false;
        }
    }

    private static Void spin(CompletableFuture<Void> end) {
        while (!end.isDone()) {
            // It never goes to sleep.
        }
        System.out.println("job done");
        return null;
    }

    private static Void flush() throws InterruptedException {
        Thread.sleep(HOUR);
        return null;
    }

    /** Two threads each hold what the other wants, and the hook wants it too. */
    private static void deadlock() throws InterruptedException {
        Object left = new Object();
        Object right = new Object();
        CountDownLatch both = new CountDownLatch(2);
        start("debit", () -> transfer(left, right, both));
        start("credit", () -> transfer(right, left, both));
        both.await();
        hook(() -> transfer(left, right, both));
    }

    private static Void transfer(Object from, Object to, CountDownLatch both) throws Exception {
        synchronized (from) {
            both.countDown();
            both.await();
            synchronized (to) {
                return null;
            }
        }
    }

    private static void joiningHook() {
        Thread exporter = start("exporter", Scenes::flush);
        hook(() -> {
            exporter.join();
            return null;
        });
    }

    /** The application takes TERM itself, so the JVM waits for its last non-daemon thread. */
    private static void nonDaemon() throws Exception {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object ignore = Proxy.newProxyInstance(null, new Class<?>[] {handler}, (on, call, with) -> null);
        Object term = signal.getConstructor(String.class).newInstance("TERM");
        signal.getMethod("handle", signal, handler).invoke(null, term, ignore);
        start("exporter", Scenes::flush);
    }

    private static void crowd(int count) {
        ExecutorService pool = Executors.newFixedThreadPool(count, named("crowd-"));
        for (int worker = 0; worker < count; worker++) {
            pool.submit(() -> { });
        }
    }

    private static void hook(Callable<?> work) {
        Runtime.getRuntime().addShutdownHook(new Thread(plain(work), "ledger-shutdown-hook"));
    }

    private static Thread start(String name, Callable<?> work) {
        Thread thread = new Thread(plain(work), name);
        thread.start();
        return thread;
    }

    private static Runnable plain(Callable<?> work) {
        return () -> {
            try {
                work.call();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    private static ThreadFactory named(String prefix) {
        AtomicInteger count = new AtomicInteger();
        return task -> new Thread(task, prefix + count.incrementAndGet());
    }

    private static ExecutorService virtual(String prefix) throws Exception {
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
        builder.getMethod("name", String.class, long.class).invoke(virtual, prefix, 1);
        Object factory = builder.getMethod("factory").invoke(virtual);
        return (ExecutorService)
                Executors.class.getMethod("newThreadPerTaskExecutor", ThreadFactory.class).invoke(null, factory);
    }
}
