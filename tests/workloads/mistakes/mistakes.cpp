// As mistakes.py. C++ has no sockets and no sync of its own.
#include <arpa/inet.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <set>
#include <string>

constexpr int rows = 400;

static void write_report(bool is_wrong)
{
    std::ofstream report("report.txt");
    if (is_wrong)
        report << std::unitbuf;
    for (int row = 0; row < rows * 2; row++)
        report << "row " + std::to_string(row) + "\n";
}

static std::string load_settings()
{
    std::ifstream settings("settings.txt");
    std::string line;
    std::getline(settings, line);
    return line;
}

static void save_rows(bool is_wrong)
{
    std::FILE *table = std::fopen("rows.txt", "w");
    for (int row = 0; row < rows / 10; row++) {
        std::fprintf(table, "row %d\n", row);
        if (is_wrong || row == rows / 10 - 1) {
            std::fflush(table);
            fsync(fileno(table));
        }
    }
    std::fclose(table);
}

static bool fetch_orders(int port, bool is_wrong)
{
    sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    bool ok = connect(server, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0;
    std::string request = std::string(is_wrong ? 5 : 5 * rows, 'o') + "\n";
    char answer[64];
    for (int n = 0; n < (is_wrong ? rows : 1); n++)
        ok = ok && write(server, request.data(), request.size()) > 0 &&
             read(server, answer, sizeof answer) > 0;
    return ok;
}

int main(int argc, char **argv)
{
    std::set<std::string> mistakes(argv, argv + argc);
    write_report(mistakes.count("unbuffered"));
    for (int request = 0; request < (mistakes.count("reread") ? rows : 1); request++)
        load_settings();
    save_rows(mistakes.count("sync"));
    return !fetch_orders(std::stoi(argv[1]), mistakes.count("n+1"));
}
