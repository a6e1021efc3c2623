import java.io.*;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** As mistakes.py. */
public class Mistakes {
    static final int ROWS = 400;

    static void writeReport(boolean isWrong) throws IOException {
        OutputStream file = new FileOutputStream("report.txt");
        try (OutputStream report = isWrong ? file : new BufferedOutputStream(file)) {
            for (int row = 0; row < ROWS * 2; row++)
                report.write(("row " + row + "\n").getBytes());
        }
    }

    static String loadSettings() throws IOException {
        return Files.readString(Path.of("settings.txt"));
    }

    static void saveRows(boolean isWrong) throws IOException {
        try (FileOutputStream file = new FileOutputStream("rows.txt")) {
            PrintWriter table = new PrintWriter(file);
            for (int row = 0; row < ROWS / 10; row++) {
                table.println("row " + row);
                if (isWrong || row == ROWS / 10 - 1) {
                    table.flush();
                    file.getFD().sync();
                }
            }
        }
    }

    static void fetchOrders(int port, boolean isWrong) throws IOException {
        try (Socket server = new Socket("127.0.0.1", port)) {
            BufferedReader answers = new BufferedReader(new InputStreamReader(server.getInputStream()));
            for (int n = 0; n < (isWrong ? ROWS : 1); n++) {
                server.getOutputStream().write(("order".repeat(isWrong ? 1 : ROWS) + "\n").getBytes());
                answers.readLine();
            }
        }
    }

    public static void main(String[] arguments) throws IOException {
        List<String> mistakes = List.of(arguments);
        writeReport(mistakes.contains("unbuffered"));
        for (int request = 0; request < (mistakes.contains("reread") ? ROWS : 1); request++)
            loadSettings();
        saveRows(mistakes.contains("sync"));
        fetchOrders(Integer.parseInt(arguments[0]), mistakes.contains("n+1"));
    }
}
