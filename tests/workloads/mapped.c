/* usage: mapped NAME... Each uses the file "data", and the last line is what the kernel charged. */
#include <fcntl.h>
#include <lmdb.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "operations.h"

enum {
    PAGE = 4096,
    SIZE = 8 << 20,
    RECORDS = 20000,
};

static void evict(int fd)
{
    checked(fsync(fd));
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static volatile char *map(int protection, int flags)
{
    return mmap(NULL, SIZE, protection, MAP_SHARED | flags, (int)checked(open("data", O_RDWR)), 0);
}

SITE cools(void)
{
    evict(open("data", O_RDONLY));
}

SITE scans(void)
{
    volatile char *bytes = map(PROT_READ, 0);
    for (size_t at = 0; at < SIZE; at += PAGE)
        (void)bytes[at];
}

static void on_alarm(int number)
{
    (void)number;
}

SITE is_interrupted(void)
{
    signal(SIGALRM, on_alarm);
    raise(SIGALRM);
    ualarm(500, 500);
    STAY();
}

SITE dirties(void)
{
    volatile char *bytes = map(PROT_READ | PROT_WRITE, 0);
    for (size_t at = 0; at < SIZE; at += PAGE)
        bytes[at] = 1;
}

/* The kernel takes these faults, inside the call. */
SITE sends(void)
{
    checked(write(open("copy", O_WRONLY | O_CREAT, 0600), (const char *)map(PROT_READ, 0), SIZE));
    STAY();
}

SITE populates(void)
{
    map(PROT_READ, MAP_POPULATE);
    STAY();
}

SITE scans_by_windows(void)
{
    int fd = open("data", O_RDONLY);
    for (off_t at = 0; at < SIZE; at += PAGE) {
        volatile char *bytes = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, at);
        (void)*bytes;
        munmap((void *)bytes, PAGE);
    }
}

/* As the pages of a cold program are fetched. */
SITE faults_on_a_program(void)
{
    int fd = open("program", O_RDWR | O_CREAT, 0700);
    checked(write(fd, (const char *)map(PROT_READ, 0), SIZE));
    evict(fd);
    volatile char *bytes = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    (void)bytes[SIZE / 2];
}

static MDB_txn *begin(MDB_dbi *table, unsigned flags)
{
    MDB_env *store;
    MDB_txn *transaction;
    if (mdb_env_create(&store) || mdb_env_set_mapsize(store, 8 * SIZE) ||
        mdb_env_open(store, "lmdb", MDB_NOSUBDIR | MDB_NOLOCK, 0600) ||
        mdb_txn_begin(store, NULL, flags, &transaction) ||
        mdb_dbi_open(transaction, NULL, 0, table))
        exit(1);
    return transaction;
}

SITE fills_lmdb(void)
{
    static char value[400];
    MDB_dbi table;
    MDB_txn *transaction = begin(&table, 0);
    MDB_env *store = mdb_txn_env(transaction);
    for (int key = 0; key < RECORDS; key++)
        mdb_put(transaction, table, &(MDB_val){sizeof key, &key}, &(MDB_val){sizeof value, value},
                0);
    checked(-abs(mdb_txn_commit(transaction)));
    mdb_env_close(store);
    evict(open("lmdb", O_RDONLY));
}

SITE scans_lmdb(void)
{
    MDB_dbi table;
    MDB_cursor *cursor;
    MDB_txn *transaction = begin(&table, MDB_RDONLY);
    int count = 0;
    mdb_cursor_open(transaction, table, &cursor);
    for (MDB_val key, value; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0;)
        count++;
    checked(count == RECORDS ? 0 : -1);
}

int main(int argc, char **argv)
{
    static const struct named_site sites[] = {NAMED(cools),
                                              NAMED(scans),
                                              NAMED(dirties),
                                              NAMED(sends),
                                              NAMED(populates),
                                              NAMED(fills_lmdb),
                                              NAMED(scans_lmdb),
                                              NAMED(is_interrupted),
                                              NAMED(scans_by_windows),
                                              NAMED(faults_on_a_program),
                                              {NULL, NULL}};
    int status = run_named(sites, argc, argv);
    struct rusage use;
    getrusage(RUSAGE_SELF, &use);
    printf("%ld\n", (use.ru_inblock + use.ru_oublock) * 512);
    return status;
}
