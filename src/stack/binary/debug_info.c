#include "stack/binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <stdlib.h>

#include "stack/binary/debug_files.h"
#include "stack/binary/split_dwarf.h"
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
    struct wanted_file wanted;
    const struct elf_file *file;
    struct dwarf_file own;
    struct elf_file *supplement_file;
    struct dwarf_file supplement;
    struct split_dwarf *split; /* NULL until a unit needs it. */
    bool needs_lines;
    bool has_unit_index;
    struct die_index units; /* For the addresses that .debug_aranges lacks, as with clang. */
    struct table functions; /* A unit's offset -> struct die_index */
};

static bool open_supplement(struct debug_info *info, struct error *error)
{
    info->supplement_file = locate_supplement(&info->wanted, info->file);
    if (!info->supplement_file)
        return fail(error, "it is missing");
    if (supplement_link_of(info->supplement_file).name.size)
        return fail(error, "it names yet another");
    return dwarf_file_open(&info->supplement, info->supplement_file, DWARF_FOR_FUNCTIONS, error);
}

/* Left alone, libdw would open whatever has that name: another build, or even a FIFO. */
static void give_supplement(struct debug_info *info)
{
    struct slice name = supplement_link_of(info->file).name;
    if (!name.size)
        return;
    struct error error;
    if (!open_supplement(info, &error)) {
        health_add_symbol_problem(info->wanted.health, UNREAD_DEBUG_DATA,
                                  "inlined functions of %s may be left out: %s: %s",
                                  info->wanted.path, name.data, error.message);
        dwarf_file_of_image(&info->supplement, &(struct dwarf_image){0}, info->file->machine,
                            &error);
    }
    dwarf_setalt(info->own.dwarf, info->supplement.dwarf);
}

struct debug_info *debug_info_create(const struct wanted_file *wanted, const struct elf_file *file,
                                     enum dwarf_use use, struct early_dwarf *early)
{
    struct dwarf_file own;
    struct error error;
    if (!has_dwarf_section(file, ".debug_info"))
        return NULL;
    if (!early_dwarf_take(early, file, use, &own) && !dwarf_file_open(&own, file, use, &error)) {
        health_add_symbol_problem(wanted->health, UNREAD_DEBUG_DATA,
                                  "%s has no inlined functions or lines, since its DWARF cannot "
                                  "be read: %s",
                                  wanted->path, error.message);
        return NULL;
    }
    struct debug_info *info = must_malloc(sizeof *info);
    *info = (struct debug_info){*wanted, file, own, .needs_lines = use == DWARF_FOR_LINES};
    table_init(&info->functions, sizeof(struct die_index));
    give_supplement(info);
    return info;
}

/* Split units leave their addresses in that section. */
bool is_dwarf_complete(const struct elf_file *file)
{
    return !supplement_link_of(file).name.size && !has_dwarf_section(file, ".debug_addr");
}

size_t debug_info_footprint(const struct debug_info *info)
{
    return info->own.bytes.size + info->supplement.bytes.size;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    for (uint32_t id = 0; id < info->functions.count; id++)
        free(((struct die_index *)table_value(&info->functions, id))->ranges);
    table_deinit(&info->functions);
    free(info->units.ranges);
    split_dwarf_destroy(info->split);
    dwarf_file_close(&info->own);
    dwarf_file_close(&info->supplement);
    elf_file_close(info->supplement_file);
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
    if (dwarf_addrdie(info->own.dwarf, address, unit))
        return true;
    if (!info->has_unit_index) {
        for (Dwarf_CU *next = NULL;
             dwarf_get_units(info->own.dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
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

static Dwarf_Die unit_with_functions(struct debug_info *info, Dwarf_Die *unit)
{
    if (!is_skeleton(unit))
        return *unit;
    if (!info->split)
        info->split = split_dwarf_create(&info->wanted, info->file, info->own.dwarf);
    Dwarf_Die split;
    return split_dwarf_unit(info->split, &info->wanted, unit, &split) ? split : *unit;
}

static bool find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    Dwarf_Off offset = dwarf_dieoffset(unit);
    bool is_known = table_find(&info->functions, KEY_OF(offset)) != TABLE_MISSING;
    struct die_index *index = table_at(&info->functions, KEY_OF(offset));
    if (!is_known) {
        Dwarf_Die full = unit_with_functions(info, unit);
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

/* As dwarf_attr_integrate, which takes DWARF 5's references into a supplement for its own file's.
 */
static Dwarf_Attribute *inherited_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *out)
{
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        if (dwarf_attr(&die, name, out))
            return out;
        if (!dwarf_attr(&die, DW_AT_abstract_origin, out) &&
            !dwarf_attr(&die, DW_AT_specification, out))
            break;
        out->form = out->form == DW_FORM_ref_sup4 ? DW_FORM_GNU_ref_alt : out->form;
        if (!dwarf_formref_die(out, &die))
            break;
    }
    return NULL;
}

static const char *function_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(inherited_attribute(*die, DW_AT_name, &attribute));
    const char *linkage =
        dwarf_formstring(inherited_attribute(*die, DW_AT_linkage_name, &attribute));
    /* In C, a linkage name is an internal alias such as __GI_read. */
    return linkage && (!name || linkage[0] != '_' || linkage[1] != '_') ? linkage : name;
}

/* gcc splits a function, and inlines a part back in as a call from the line that defines it. */
static bool is_own_part(Dwarf_Die *call, const char *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word call_line;
    Dwarf_Word definition_line;
    const char *name = function_name(call);
    return name && caller && strcmp(name, caller) == 0 &&
           dwarf_formudata(inherited_attribute(*call, DW_AT_decl_line, &attribute),
                           &definition_line) == 0 &&
           dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &call_line) == 0 &&
           call_line == definition_line;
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
    errno = 0;
    bool has_unit = find_unit(info, address, &unit);
    if (has_unit && find_function(info, &unit, address, &scope)) {
        innermost->function = function_name(&scope);
        while (innermost > scopes && descend(&scope, address)) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine || !function_name(&scope) ||
                is_own_part(&scope, innermost->function))
                continue;
            if (info->needs_lines)
                set_call_site(&unit, &scope, innermost);
            *--innermost = (struct source_scope){.function = function_name(&scope)};
        }
    }
    if (has_unit && info->needs_lines)
        set_own_line(&unit, address, innermost);
    end_if_out_of_memory();

    size_t count = (size_t)(scopes + MAX_INLINE_DEPTH - innermost);
    memmove(scopes, innermost, count * sizeof *scopes);
    return count;
}
