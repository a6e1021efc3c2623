#include "stack/binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/byte_cursor.h"
#include "util/table.h"

/*
 * dwarf_getscopes walks a whole unit for each address. Instead, a unit's functions are indexed
 * the first time it is needed, and only one function is searched.
 */

enum {
    MAX_NESTING = 64
};

struct die_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
};

struct die_index {
    struct die_range *ranges;
    size_t count;
    size_t capacity;
};

struct debug_info {
    Dwarf *dwarf;
    bool needs_lines;
    bool has_unit_index;
    struct die_index units; /* For the addresses that .debug_aranges lacks, as with clang. */
    struct table functions; /* A unit's offset -> struct die_index */
};

/* dwz moves what binaries share into a file that they name. libdw would open even a FIFO. */
static bool names_odd_file(const struct elf_file *file)
{
    struct byte_cursor link = bytes_of(elf_file_section(file, ".gnu_debugaltlink").bytes);
    struct slice name = bytes_string(&link);
    struct stat status;
    return !link.overrun && stat(name.data, &status) == 0 && !S_ISREG(status.st_mode);
}

struct debug_info *debug_info_create(struct elf_file *file, bool needs_lines)
{
    Dwarf *dwarf = !names_odd_file(file) && elf_file_prepare_dwarf(file, needs_lines)
                       ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
                       : NULL;
    if (!dwarf)
        return NULL;
    struct debug_info *info = must_calloc(1, sizeof *info);
    info->dwarf = dwarf;
    info->needs_lines = needs_lines;
    table_init(&info->functions, sizeof(struct die_index));
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    for (uint32_t id = 0; id < info->functions.count; id++)
        free(((struct die_index *)table_value(&info->functions, id))->ranges);
    table_deinit(&info->functions);
    free(info->units.ranges);
    dwarf_end(info->dwarf);
    free(info);
}

static void add_ranges(struct die_index *index, Dwarf_Die *die)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* The linker leaves the functions that it dropped at address 0. */
        if (start == 0 || start >= end)
            continue;
        RESERVE(index->ranges, index->capacity, index->count + 1);
        index->ranges[index->count++] = (struct die_range){start, end, *die};
    }
}

static int compare_ranges(const void *first, const void *second)
{
    const struct die_range *a = first;
    const struct die_range *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_with_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct die_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

static void sort_index(struct die_index *index)
{
    if (index->count)
        qsort(index->ranges, index->count, sizeof *index->ranges, compare_ranges);
}

static bool find_in_index(const struct die_index *index, uint64_t address, Dwarf_Die *die)
{
    const struct die_range *range = index->count ? bsearch(&address, index->ranges, index->count,
                                                           sizeof *range, compare_with_range)
                                                 : NULL;
    if (range)
        *die = range->die;
    return range != NULL;
}

static bool find_unit(struct debug_info *info, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(info->dwarf, address, unit))
        return true;
    if (!info->has_unit_index) {
        for (Dwarf_CU *next = NULL;
             dwarf_get_units(info->dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
            add_ranges(&info->units, unit);
        sort_index(&info->units);
        info->has_unit_index = true;
    }
    return find_in_index(&info->units, address, unit);
}

/* Lambdas and nested functions are defined inside classes and other functions. */
static bool can_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void index_functions(Dwarf_Die *unit, struct die_index *index)
{
    /* C has no such nesting, and skipping it spares most of the walk. */
    int language = dwarf_srclang(unit);
    bool is_flat = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                   language == DW_LANG_C11;

    Dwarf_Die path[MAX_NESTING];
    for (size_t depth = dwarf_child(unit, &path[0]) == 0; depth;) {
        Dwarf_Die *die = &path[depth - 1];
        int tag = dwarf_tag(die);
        if (tag == DW_TAG_subprogram)
            add_ranges(index, die);
        if (!is_flat && can_hold_functions(tag) && depth < MAX_NESTING &&
            dwarf_child(die, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
    sort_index(index);
}

/* With -gsplit-dwarf, a unit's functions are in a .dwo file. libdw would open even a FIFO. */
static Dwarf_Die unit_with_functions(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return *unit;

    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder && name[0] != '/' ? folder : "", name);
    struct stat status;
    Dwarf_Die split = {0};
    if (stat(buffer_string(&path), &status) == 0 && S_ISREG(status.st_mode))
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    buffer_deinit(&path);
    return split.addr ? split : *unit;
}

static bool find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    Dwarf_Off offset = dwarf_dieoffset(unit);
    bool is_known = table_find(&info->functions, KEY_OF(offset)) != TABLE_MISSING;
    struct die_index *index = table_at(&info->functions, KEY_OF(offset));
    if (!is_known) {
        Dwarf_Die full = unit_with_functions(unit);
        index_functions(&full, index);
    }
    return find_in_index(index, address, function);
}

/* Replaces `scope` by its block or inlined call that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_code = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                       tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (is_code && dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *function_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    /* In C, a linkage name is an internal alias such as __GI_read. */
    return linkage && (!name || linkage[0] != '_' || linkage[1] != '_') ? linkage : name;
}

/* gcc splits a function, and inlines a part back in as a call from the line that defines it. */
static bool is_own_part(Dwarf_Die *call, const char *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word call_line;
    int definition_line;
    const char *name = function_name(call);
    return name && caller && strcmp(name, caller) == 0 &&
           dwarf_decl_line(call, &definition_line) == 0 &&
           dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &call_line) == 0 &&
           call_line == (Dwarf_Word)definition_line;
}

static void set_call_site(Dwarf_Die *unit, Dwarf_Die *call, struct source_scope *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &caller->line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, (size_t)file, NULL, NULL);
}

static void set_own_line(Dwarf_Die *unit, uint64_t address, struct source_scope *scope)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
        scope->file = dwarf_linesrc(line, NULL, NULL);
        scope->line = (uint64_t)number;
    }
}

size_t debug_info_scopes(struct debug_info *info, uint64_t address,
                         struct source_scope scopes[MAX_INLINE_DEPTH])
{
    /* Filled from the back, since the search goes from the outside in. */
    struct source_scope *innermost = &scopes[MAX_INLINE_DEPTH - 1];
    *innermost = (struct source_scope){0};

    Dwarf_Die unit;
    Dwarf_Die scope;
    bool has_unit = find_unit(info, address, &unit);
    if (has_unit && find_function(info, &unit, address, &scope)) {
        innermost->function = function_name(&scope);
        while (innermost > scopes && descend(&scope, address)) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine ||
                is_own_part(&scope, innermost->function))
                continue;
            if (info->needs_lines)
                set_call_site(&unit, &scope, innermost);
            *--innermost = (struct source_scope){.function = function_name(&scope)};
        }
    }
    if (has_unit && info->needs_lines)
        set_own_line(&unit, address, innermost);

    size_t count = (size_t)(scopes + MAX_INLINE_DEPTH - innermost);
    memmove(scopes, innermost, count * sizeof *scopes);
    return count;
}
