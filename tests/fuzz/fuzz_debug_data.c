/* One ELF file as a binary, and as its own package of split units. Each function is named and left.
 */
#include <stdio.h>
#include <unistd.h>

#include "harness.h"
#include "stack/unwind/without_cfi.h"

enum {
    MAX_FUNCTIONS = 16
};

static char folder[] = "/tmp/syscollapse-fuzz-XXXXXX";
static char paths[2][sizeof folder + sizeof "/app.dwp"];

static void tidy(void)
{
    unlink(paths[0]);
    unlink(paths[1]);
    rmdir(folder);
}

static void visit_function(struct binaries *binaries, struct binary *binary, uint64_t address)
{
    struct slice code = elf_file_code_at(binary->file, address);
    if (!code.size)
        return;
    uint64_t position = (uint64_t)(code.data - binary->file->image.data);
    frame_id frames[MAX_INLINE_DEPTH];
    REQUIRE(binaries_frames_at(binaries, binary, position, 0, frames) >= 1);
    rule_without_cfi(binaries, &(struct mapping){0, UINT64_MAX, 0, binary},
                     &(struct frame_state){.address = position, .is_first = true});
}

void fuzz(struct slice input)
{
    const char *file = file_holding(input);
    if (!paths[0][0]) {
        REQUIRE(mkdtemp(folder) && atexit(tidy) == 0);
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            snprintf(paths[i], sizeof paths[i], "%s/app%s", folder, i ? ".dwp" : "");
            REQUIRE(symlink(file, paths[i]) == 0);
        }
    }
    struct store store;
    struct health health = {0};
    struct binaries binaries;
    store_init(&store);
    binaries_init(&binaries, &store, &health,
                  (struct symbol_options){.needs_lines = true, .is_urgent = true});
    struct binary *binary =
        binaries_get(&binaries, BINARY_FILE, slice_of(paths[0]), &(struct file_identity){0});
    binaries_find_symbol(&binaries, binary, 0);
    for (size_t i = 0; i < binary->symbols.count && i < MAX_FUNCTIONS; i++)
        visit_function(&binaries, binary, binary->symbols.symbols[i].start + 1);
    binaries_deinit(&binaries);
    store_deinit(&store);
}
