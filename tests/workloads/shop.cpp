// A program for diff to compare builds of. Each macro makes one change, harmless or not.
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

#ifdef RENAMED
#define write_receipts print_receipts
#endif

static char block[4096];

static void must(long result)
{
    if (result < 0)
        std::exit(1);
}

static void read_blocks(int fd)
{
    while (read(fd, block, sizeof block) > 0)
        continue;
}

static void load_catalogue()
{
    int fd = open("catalogue", O_RDONLY);
    read_blocks(fd);
    close(fd);
}

#ifdef READ_TWICE
__attribute__((noinline)) static void check_prices()
{
    load_catalogue();
    __asm__ volatile("");
}
#endif

__attribute__((noinline)) static void write_receipts()
{
    std::FILE *out = std::fopen("receipts", "w");
#ifdef UNBUFFERED
    std::setvbuf(out, nullptr, _IONBF, 0);
#endif
    for (int i = 0; i < 5000; i++)
        std::fprintf(out, "receipt %8d: thank you for shopping here\n", i);
    must(std::fclose(out));
}

__attribute__((noinline)) static void store_orders()
{
    int fd = open("orders", O_WRONLY | O_CREAT | O_TRUNC, 0600);
#ifdef ANOTHER_LAMBDA
    auto number = [](int order) { return order + 1; };
    block[0] = static_cast<char>(number(fd));
#endif
    auto store = [fd](int) { must(write(fd, block, sizeof block)); };
    for (int order = 0; order < 200; order++) {
        store(order);
#ifdef SYNC_IN_LOOP
        must(fdatasync(fd));
#endif
    }
    must(fsync(fd));
}

int main()
{
    int catalogue = open("catalogue", O_WRONLY | O_CREAT, 0600);
    must(ftruncate(catalogue, 1 << 20));
    load_catalogue();
#ifdef READ_TWICE
    check_prices();
#endif
    store_orders();
    write_receipts();
    return 0;
}
