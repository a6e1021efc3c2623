#include "stack/binary/split_dwarf.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stack/binary/debug_files.h"
#include "stack/binary/dwarf_image.h"
#include "util/byte_cursor.h"
#include "util/file.h"
#include "util/table.h"

/*
 * libdw joins a split unit to its skeleton only by opening the path that the skeleton names, and
 * before 0.191 it reads no package. So it is given skeletons of our own, which all name one
 * descriptor. Before each is used, that descriptor is made a .dwo file with the right unit.
 */

/* The sections that functions need, with their numbers in a package's index. */
static const struct {
    const char *name;
    uint32_t column; /* 0 if all units share it. */
    uint32_t since;  /* The index's version. */
} unit_sections[] = {{".debug_info.dwo", 1, 2},
                     {".debug_abbrev.dwo", 3, 2},
                     {".debug_str_offsets.dwo", 6, 2},
                     {".debug_rnglists.dwo", 8, 5},
                     {".debug_str.dwo", 0, 2}};

/* A .dwo file or a package, unpacked into a file in memory that has no headers yet. */
struct unit_source {
    int fd;                    /* -1 if there is none. */
    struct dwarf_image layout; /* Without its bytes. */
};

struct split_dwarf {
    uint16_t machine;
    int named_fd;
    struct dwarf_file skeletons;
    struct table offsets; /* A unit's id -> the Dwarf_Off of its DIE in `skeletons` */
    struct unit_source package;
    struct dwarf_image index; /* Only the package's .debug_cu_index. */
    bool has_complained;
};

/* False if it is no skeleton. */
static bool id_of_skeleton(Dwarf_CU *unit, uint64_t *id, uint8_t *address_size)
{
    uint8_t type;
    return dwarf_cu_info(unit, NULL, &type, NULL, NULL, id, address_size, NULL) == 0 &&
           type == DW_UT_skeleton;
}

bool is_skeleton(Dwarf_Die *unit)
{
    return id_of_skeleton(unit->cu, NULL, NULL);
}

/* An attribute of DWARF 5, or its forerunner. NULL if the DIE has neither. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu,
                                         Dwarf_Attribute *out)
{
    return dwarf_attr(die, standard, out) ? out : dwarf_attr(die, gnu, out);
}

static uint32_t base_in(Dwarf_Attribute *attribute)
{
    Dwarf_Word base = 0;
    dwarf_formudata(attribute, &base);
    return (uint32_t)base;
}

#define LEB128_OF_GNU(attribute) (attribute) % 128 + 128, (attribute) / 128
/* clang-format off */
static const uint8_t skeleton_abbreviation[] = {
    1, DW_TAG_compile_unit, DW_CHILDREN_no,
    LEB128_OF_GNU(DW_AT_GNU_dwo_id), DW_FORM_data8,
    LEB128_OF_GNU(DW_AT_GNU_addr_base), DW_FORM_sec_offset,
    LEB128_OF_GNU(DW_AT_GNU_ranges_base), DW_FORM_sec_offset,
    DW_AT_low_pc, DW_FORM_addr,
    LEB128_OF_GNU(DW_AT_GNU_dwo_name), DW_FORM_string,
    0, 0, 0};
/* clang-format on */

/* In the form of DWARF 4, which serves for split units of either version. */
static void add_skeleton(struct split_dwarf *split, Dwarf_Die *own, struct buffer *units)
{
    uint64_t id;
    uint8_t address_size;
    if (!id_of_skeleton(own->cu, &id, &address_size))
        return;
    Dwarf_Attribute attribute;
    Dwarf_Addr start = 0;
    dwarf_formaddr(dwarf_attr(own, DW_AT_low_pc, &attribute), &start);

    size_t head = units->size;
    buffer_add(units, KEY_OF((uint32_t){0})); /* The size, once it is known. */
    buffer_add(units, KEY_OF((uint16_t){4}));
    buffer_add(units, KEY_OF((uint32_t){0})); /* Where its abbreviations are. */
    buffer_add(units, KEY_OF(address_size));
    *(Dwarf_Off *)table_at(&split->offsets, KEY_OF(id)) = units->size;
    buffer_add_char(units, 1);
    buffer_add(units, KEY_OF(id));
    buffer_add(units, KEY_OF((uint32_t){base_in(either_attribute(
                          own, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute))}));
    buffer_add(units,
               KEY_OF((uint32_t){base_in(dwarf_attr(own, DW_AT_GNU_ranges_base, &attribute))}));
    buffer_add(units, slice_first(KEY_OF(start), address_size));
    add_link_to_descriptor(units, split->named_fd);
    buffer_add_char(units, '\0');
    uint32_t size = (uint32_t)(units->size - head - sizeof size);
    memcpy(units->data + head, &size, sizeof size);
}

static bool make_skeletons(struct split_dwarf *split, const struct elf_file *file, Dwarf *dwarf,
                           struct error *error)
{
    struct buffer units = {0};
    Dwarf_Die own;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, &own, NULL) == 0;)
        add_skeleton(split, &own, &units);
    struct dwarf_image image = {0};
    dwarf_image_add(&image, ".debug_info", buffer_slice(&units));
    dwarf_image_add(&image, ".debug_abbrev", KEY_OF(skeleton_abbreviation));
    bool ok = dwarf_image_copy(&image, file, ".debug_addr", error) &&
              dwarf_image_copy(&image, file, ".debug_ranges", error) &&
              dwarf_file_of_image(&split->skeletons, &image, file->machine, error);
    buffer_deinit(&image.bytes);
    buffer_deinit(&units);
    return ok;
}

static bool unpack_source(struct unit_source *source, const struct elf_file *file,
                          struct error *error)
{
    *source = (struct unit_source){.fd = memfd_create("dwo", MFD_CLOEXEC)};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(unit_sections); i++)
        ok = dwarf_image_copy(&source->layout, file, unit_sections[i].name, error);
    if (ok && (source->fd < 0 || !write_all_at(source->fd, buffer_slice(&source->layout.bytes), 0)))
        ok = fail(error, "it cannot be held in memory");
    buffer_deinit(&source->layout.bytes);
    return ok;
}

static void close_source(struct unit_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}

/* One note for each binary is enough. */
static bool complain(struct split_dwarf *split, const struct wanted_file *wanted, const char *file,
                     const char *cause)
{
    if (!split->has_complained)
        health_add_symbol_problem(wanted->health, UNREAD_DEBUG_DATA,
                                  "inlined functions of %s may be left out: %s: %s", wanted->path,
                                  file, cause);
    split->has_complained = true;
    return false;
}

struct split_dwarf *split_dwarf_create(const struct wanted_file *wanted,
                                       const struct elf_file *file, Dwarf *dwarf)
{
    struct split_dwarf *split = must_malloc(sizeof *split);
    *split = (struct split_dwarf){
        .machine = file->machine, .named_fd = memfd_create("dwo", MFD_CLOEXEC), .package.fd = -1};
    table_init(&split->offsets, sizeof(Dwarf_Off));
    struct error error;
    if (!make_skeletons(split, file, dwarf, &error))
        complain(split, wanted, "its own DWARF", error.message);
    struct elf_file *package = locate_package(wanted);
    if (package && !(dwarf_image_copy(&split->index, package, ".debug_cu_index", &error) &&
                     unpack_source(&split->package, package, &error))) {
        complain(split, wanted, "its .dwp", error.message);
        close_source(&split->package);
    }
    elf_file_close(package);
    return split;
}

void split_dwarf_destroy(struct split_dwarf *split)
{
    if (!split)
        return;
    dwarf_file_close(&split->skeletons);
    table_deinit(&split->offsets);
    close_source(&split->package);
    buffer_deinit(&split->index.bytes);
    if (split->named_fd >= 0)
        close(split->named_fd);
    free(split);
}

/* The row of a unit, counted from 1; or 0. */
static uint32_t take_row_of(struct byte_cursor *in, uint32_t slot_count, uint64_t id)
{
    struct byte_cursor ids = bytes_of(bytes_take_array(in, slot_count, sizeof id));
    struct byte_cursor rows = bytes_of(bytes_take_array(in, slot_count, sizeof(uint32_t)));
    while (rows.rest.size) {
        uint32_t row = bytes_u32(&rows);
        if (bytes_u64(&ids) == id)
            return row;
    }
    return 0;
}

/* Narrows the package's sections to the parts that its index gives to one unit. */
static bool narrow_to_unit(struct dwarf_image *layout, const struct dwarf_image *index, uint64_t id)
{
    struct byte_cursor in =
        bytes_at(buffer_slice(&index->bytes), index->sections[0].offset, index->sections[0].size);
    uint32_t version = bytes_u32(&in);
    uint64_t row_size = (uint64_t)bytes_u32(&in) * sizeof(uint32_t);
    uint32_t row_count = bytes_u32(&in);
    uint32_t row = take_row_of(&in, bytes_u32(&in), id);
    struct byte_cursor columns = bytes_of(bytes_take(&in, row_size));
    struct slice all_offsets = bytes_take_array(&in, row_count, row_size);
    struct slice all_sizes = bytes_take_array(&in, row_count, row_size);
    if (in.overrun || row == 0 || row > row_count)
        return false;

    struct byte_cursor offsets = bytes_at(all_offsets, (row - 1) * row_size, row_size);
    struct byte_cursor sizes = bytes_at(all_sizes, (row - 1) * row_size, row_size);
    while (columns.rest.size) {
        uint32_t column = bytes_u32(&columns);
        uint64_t offset = bytes_u32(&offsets);
        uint64_t size = bytes_u32(&sizes);
        for (size_t i = 0; i < COUNT_OF(unit_sections); i++) {
            struct image_section *section = dwarf_image_section(layout, unit_sections[i].name);
            if (!section || column != unit_sections[i].column || version < unit_sections[i].since)
                continue;
            if (offset + size > section->size)
                return false;
            *section = (struct image_section){section->name, section->offset + offset, size};
        }
    }
    return true;
}

/* libdw tries once for each skeleton. It keeps the sections' places, so the headers may change. */
static bool join(struct split_dwarf *split, int fd, const struct dwarf_image *layout, uint64_t id,
                 Dwarf_Die *unit)
{
    char headers[IMAGE_HEADERS_SIZE];
    dwarf_image_headers(layout, split->machine, headers);
    const Dwarf_Off *offset = table_get(&split->offsets, KEY_OF(id));
    Dwarf_Die skeleton;
    *unit = (Dwarf_Die){0};
    if (offset && split->skeletons.dwarf && write_all_at(fd, KEY_OF(headers), 0) &&
        dup3(fd, split->named_fd, O_CLOEXEC) >= 0 &&
        dwarf_offdie(split->skeletons.dwarf, *offset, &skeleton))
        dwarf_cu_info(skeleton.cu, NULL, NULL, NULL, unit, NULL, NULL, NULL);
    return unit->addr;
}

bool split_dwarf_unit(struct split_dwarf *split, const struct wanted_file *wanted,
                      Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    uint64_t id = 0;
    id_of_skeleton(skeleton->cu, &id, NULL);
    struct dwarf_image part = split->package.layout;
    if (split->package.fd >= 0 && narrow_to_unit(&part, &split->index, id))
        return join(split, split->package.fd, &part, id, unit) ||
               complain(split, wanted, "its .dwp", "it is damaged");

    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(
        either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    struct elf_file *file = name ? locate_split_unit(wanted, folder ? folder : ".", name) : NULL;
    if (!file)
        return complain(split, wanted, name ? name : "a .dwo",
                        split->package.fd >= 0 ? "it is missing, and is not in the .dwp"
                                               : "it is missing, and there is no .dwp");
    struct unit_source source;
    struct error error;
    bool ok =
        unpack_source(&source, file, &error) && (join(split, source.fd, &source.layout, id, unit) ||
                                                 fail(&error, "it is of another build"));
    close_source(&source);
    elf_file_close(file);
    return ok || complain(split, wanted, name, error.message);
}
