import java.io.FileOutputStream;
import java.io.IOException;

/** usage: Nested CALLS. Writes a byte to /dev/null that often, from 20 frames of its own. */
public class Nested {
    static void nest(int depth, FileOutputStream sink, long calls) throws IOException {
        if (depth > 1)
            nest(depth - 1, sink, calls);
        for (long call = 0; depth == 1 && call < calls; call++)
            sink.write('a');
    }

    public static void main(String[] arguments) throws IOException {
        nest(19, new FileOutputStream("/dev/null"), Long.parseLong(arguments[0]));
    }
}
