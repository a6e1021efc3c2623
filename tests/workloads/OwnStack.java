package com.shop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** As own_stack.py. A ledger's stack ends at `mark`; the recorded one goes on into the JDK. */
public class OwnStack {
    record Entry(int offset, AtomicInteger calls) {}

    static final Map<List<StackTraceElement>, Entry> ledger = new ConcurrentHashMap<>();
    static final AtomicInteger offsets = new AtomicInteger();
    static FileChannel file;

    static long offsetOf(Throwable here) {
        Entry entry = ledger.computeIfAbsent(List.of(here.getStackTrace()).stream()
                .map(at -> new StackTraceElement(
                        at.getClassName(), at.getMethodName(), at.getFileName(), at.getLineNumber()))
                .toList(), frames -> new Entry(offsets.incrementAndGet(), new AtomicInteger()));
        entry.calls.incrementAndGet();
        return entry.offset;
    }

    public static void mark() {
        try {
            file.write(ByteBuffer.allocate(1), offsetOf(new Throwable()));
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static class Step {
        int take(int n) {
            if (n % 64 == 0)
                mark();
            return n;
        }
    }

    static class LateStep extends Step {
        static {
            mark();
        }

        @Override
        synchronized int take(int n) {
            mark();
            return n;
        }
    }

    static Step step = new Step();

    /** Loading LateStep deoptimises the frames that are under way, and they go on to call. */
    static void change() throws Exception {
        step = (Step) Class.forName("com.shop.OwnStack$LateStep")
                .getDeclaredConstructor().newInstance();
        mark();
    }

    static int inner(int n, int last) throws Exception {
        if (n == last)
            change();
        return step.take(n) + (n % 1000 == 1
                ? step.take(0)
                : 0);
    }

    static int outer(int n, int last) throws Exception {
        return inner(n, last);
    }

    static void descend(int depth) {
        if (depth == 0)
            mark();
        else
            descend(depth - 1);
    }

    public static class Plugin000 implements Runnable {
        @Override
        public void run() {
            mark();
        }
    }

    /** Each class is unloaded before the next is made, which mostly gets its addresses. */
    static void shortLived(int pause) throws Exception {
        String code = new String(OwnStack.class.getResourceAsStream("OwnStack$Plugin000.class")
                .readAllBytes(), StandardCharsets.ISO_8859_1);
        for (int n = 100; n < 120; n++) {
            byte[] bytes =
                    code.replace("Plugin000", "Plugin" + n).getBytes(StandardCharsets.ISO_8859_1);
            ((Runnable) new ClassLoader(OwnStack.class.getClassLoader()) {
                Class<?> made = defineClass(null, bytes, 0, bytes.length);
            }.made.getConstructor().newInstance()).run();
            Thread.sleep(pause);
            System.gc();
        }
    }

    public static void main(String[] arguments) throws Throwable {
        file = FileChannel.open(Path.of("stacks"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (arguments.length > 0) {
            System.err.println("waiting");
            System.in.readAllBytes();
        }
        descend(300);
        List.of(1, 2).forEach(each -> mark());
        OwnStack.class.getMethod("mark").invoke(null);
        MethodHandles.lookup()
                .findStatic(OwnStack.class, "mark", MethodType.methodType(void.class)).invokeExact();
        Thread thread = new Thread(() -> {
            for (int n = 0; n < 500; n++)
                descend(n % 3);
        });
        thread.start();
        for (int n = 0; n <= 300_010; n++)
            outer(n, 300_000);
        thread.join();
        // The tests that attach have no counters, without which a late reader misses an unloading.
        shortLived(arguments.length > 0 ? 80 : 0);
        mark();

        ledger.forEach((frames, entry) -> {
            Deque<String> names = new ArrayDeque<>();
            for (StackTraceElement at : frames)
                names.addFirst(at.getClassName() + "." + at.getMethodName() + " (" + at.getFileName()
                        + (at.getLineNumber() > 0 ? ":" + at.getLineNumber() : "") + ")");
            System.out.println(entry.offset + "\t" + entry.calls + "\t" + String.join(";", names));
        });
    }
}
