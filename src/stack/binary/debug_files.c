#include "stack/binary/debug_files.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/byte_cursor.h"
#include "util/file.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct debug_search {
    const struct wanted_file *wanted;
    bool (*fits)(const struct debug_search *search, const struct elf_file *file); /* Or NULL. */
    const struct elf_file *binary;
    struct build_id id;
    uint32_t checksum;

    struct elf_file *found;
    struct error misfit; /* The first file that was there and would not do. */
};

/* Takes over `fd`, which may be -1. */
static void consider(struct debug_search *search, int fd, const char *path)
{
    if (fd < 0)
        return;
    struct elf_file *file = elf_file_open(fd);
    close(fd);
    /* A debug link may have the binary's own name. */
    bool is_itself = file && search->binary && slice_equals(file->image, search->binary->image);
    if (file && !is_itself && (!search->fits || search->fits(search, file))) {
        search->found = file;
        return;
    }
    if (!is_itself && !search->misfit.message[0])
        fail(&search->misfit, "%s %s", path, file ? "is of another build" : "is not an ELF file");
    elf_file_close(file);
}

__attribute__((format(printf, 2, 3))) static void try_path(struct debug_search *search,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (!search->found)
        consider(search, open_in_recorded_root(search->wanted, path), path);
    if (!search->found)
        consider(search, open_regular_file(path), path);
}

static const char *installed_path(struct buffer *path, const struct build_id *id)
{
    buffer_add(path, SLICE(DEBUG_ROOT));
    add_build_id_path(path, id);
    buffer_add(path, SLICE(".debug"));
    return buffer_string(path);
}

int open_installed_debug_file(const struct build_id *id)
{
    struct buffer path = {0};
    int fd = id->size ? open_regular_file(installed_path(&path, id)) : -1;
    buffer_deinit(&path);
    return fd;
}

static void try_build_id(struct debug_search *search)
{
    if (!search->id.size)
        return;
    struct buffer path = {0};
    try_path(search, "%s", installed_path(&path, &search->id));
    buffer_deinit(&path);
    if (!search->found)
        consider(search, open_in_perf_cache(&search->id, "/debug"), "its copy in perf's cache");
}

static struct elf_file *conclude(struct debug_search *search)
{
    const struct wanted_file *wanted = search->wanted;
    if (!search->found)
        consider(search,
                 debuginfod_open(wanted->servers, &search->id, SERVED_DEBUG_FILE, wanted->health),
                 "its file from debuginfod");
    if (!search->found && search->misfit.message[0])
        health_add_symbol_problem(wanted->health, UNREAD_DEBUG_DATA,
                                  "debug data of %s is not used: %s", wanted->path,
                                  search->misfit.message);
    return search->found;
}

/* With its last slash. */
static int folder_size(const char *path)
{
    return (int)(slice_basename(slice_of(path)).data - path);
}

static bool is_of_same_build(const struct debug_search *search, const struct elf_file *file)
{
    return search->id.size ? build_ids_equal(&file->build_id, &search->id)
                           : elf_file_checksum(file) == search->checksum;
}

struct elf_file *locate_debug_file(const struct wanted_file *wanted, const struct elf_file *binary)
{
    struct debug_search search = {wanted, is_of_same_build, binary, .id = binary->build_id};
    try_build_id(&search);

    struct slice link = elf_file_section(binary, ".gnu_debuglink").bytes;
    struct slice name = before_nul(link);
    struct byte_cursor checksum_at = bytes_at(link, name.size / 4 * 4 + 4, sizeof(uint32_t));
    search.checksum = bytes_u32(&checksum_at);
    if (!checksum_at.overrun) {
        int size = folder_size(wanted->path);
        try_path(&search, "%.*s%s", size, wanted->path, name.data);
        try_path(&search, "%.*s.debug/%s", size, wanted->path, name.data);
        try_path(&search, DEBUG_ROOT "%.*s%s", size, wanted->path, name.data);
        try_path(&search, "%s%s", binary->folder, name.data);
    }
    return conclude(&search);
}

/* DWARF 5's form of the link. The shared file has one too, with no name. */
static struct supplement_link standard_link_of(const struct elf_file *file)
{
    struct byte_cursor in = bytes_of(elf_file_section(file, ".debug_sup").bytes);
    bytes_u16(&in); /* The version. */
    bytes_u8(&in);  /* Whether this is the shared file. */
    struct supplement_link link = {.name = bytes_string(&in)};
    link.id = build_id_of(bytes_take(&in, bytes_u8(&in)));
    return in.overrun ? (struct supplement_link){0} : link;
}

struct supplement_link supplement_link_of(const struct elf_file *dwarf)
{
    struct byte_cursor in = bytes_of(elf_file_section(dwarf, ".gnu_debugaltlink").bytes);
    struct slice name = bytes_string(&in);
    return in.overrun ? standard_link_of(dwarf)
                      : (struct supplement_link){name, build_id_of(in.rest)};
}

static bool is_supplement(const struct debug_search *search, const struct elf_file *file)
{
    struct build_id id = file->build_id.size ? file->build_id : standard_link_of(file).id;
    return build_ids_equal(&id, &search->id);
}

struct elf_file *locate_supplement(const struct wanted_file *wanted, const struct elf_file *dwarf)
{
    struct supplement_link link = supplement_link_of(dwarf);
    struct debug_search search = {wanted, is_supplement, .id = link.id};
    try_build_id(&search);
    if (slice_starts(link.name, "/")) {
        try_path(&search, "%s", link.name.data);
    } else {
        try_path(&search, "%s%s", dwarf->folder, link.name.data);
        try_path(&search, "%.*s%s", folder_size(wanted->path), wanted->path, link.name.data);
    }
    return conclude(&search);
}

struct elf_file *locate_package(const struct wanted_file *wanted)
{
    struct debug_search search = {.wanted = wanted};
    if (wanted->symfs)
        try_path(&search, "/%s.dwp", slice_basename(slice_of(wanted->path)).data);
    try_path(&search, "%s.dwp", wanted->path);
    try_path(&search, DEBUG_ROOT "%s.dwp", wanted->path);
    return conclude(&search);
}

struct elf_file *locate_split_unit(const struct wanted_file *wanted, const char *build_folder,
                                   const char *name)
{
    struct debug_search search = {.wanted = wanted};
    if (name[0] == '/')
        try_path(&search, "%s", name);
    else
        try_path(&search, "%s/%s", build_folder, name);
    try_path(&search, "%.*s%s", folder_size(wanted->path), wanted->path,
             slice_basename(slice_of(name)).data);
    return conclude(&search);
}
