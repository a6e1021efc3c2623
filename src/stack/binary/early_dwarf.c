#include "stack/binary/early_dwarf.h"

#include <elfutils/libdw.h>
#include <errno.h>
#include <unistd.h>

#include "stack/binary/debug_files.h"

/* The work cannot be stopped, and may prove needless. This bounds the time and memory lost. */
enum {
    MAX_FILE_SIZE = 8 << 20
};

/* A descriptor, or -1. */
static int open_largest(const struct build_id *ids, size_t count)
{
    int largest = -1;
    off_t largest_size = 0;
    for (size_t i = 0; i < count; i++) {
        int fd = open_installed_debug_file(&ids[i]);
        struct stat status;
        if (fd < 0)
            continue;
        if (fstat(fd, &status) != 0 || status.st_size <= largest_size ||
            status.st_size > MAX_FILE_SIZE) {
            close(fd);
            continue;
        }
        if (largest >= 0)
            close(largest);
        largest = fd;
        largest_size = status.st_size;
    }
    return largest;
}

static void unpack(void *context)
{
    struct early_dwarf *early = context;
    bool ok = dwarf_file_open(&early->opened, early->file, early->use, &(struct error){0});
    elf_file_close(early->file);
    /* For this libdw reads the header of every unit, which the first address would wait for. */
    errno = 0;
    if (ok && dwarf_getaranges(early->opened.dwarf, &(Dwarf_Aranges *){0}, NULL) != 0)
        end_if_out_of_memory();
}

void early_dwarf_start(struct early_dwarf *early, const struct build_id *ids, size_t count,
                       enum dwarf_use use)
{
    int fd = open_largest(ids, count);
    if (fd < 0)
        return;
    struct elf_file *file = elf_file_open(fd);
    close(fd);
    if (!file)
        return;
    if (has_packed_section(file))
        worker_start(&early->worker);
    if (!early->worker.has_thread) {
        elf_file_close(file);
        return;
    }
    early->status = file->status;
    early->use = use;
    early->file = file;
    worker_give(&early->worker, unpack, early);
}

void early_dwarf_deinit(struct early_dwarf *early)
{
    worker_deinit(&early->worker);
    dwarf_file_close(&early->opened);
}

bool early_dwarf_is_of(const struct early_dwarf *early, const struct elf_file *file)
{
    const struct stat *a = &early->status, *b = &file->status;
    return early->worker.has_thread && a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool early_dwarf_take(struct early_dwarf *early, const struct elf_file *file, enum dwarf_use use,
                      struct dwarf_file *opened)
{
    if (use != early->use || !early_dwarf_is_of(early, file))
        return false;
    worker_deinit(&early->worker);
    *opened = early->opened;
    early->opened = (struct dwarf_file){0};
    return opened->dwarf;
}
