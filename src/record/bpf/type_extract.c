#include "record/bpf/type_extract.h"

#include <bpf/btf.h>

#include "util/file.h"
#include "util/table.h"

/* Without the suffix by which an object tells its variants of one type apart. Empty if unwanted. */
static struct slice essential_name(const struct btf *types, uint32_t id)
{
    const struct btf_type *type = btf__type_by_id(types, id);
    if (!btf_is_composite(type) && !btf_is_any_enum(type) && !btf_is_typedef(type))
        return SLICE("");
    struct slice name = slice_of(btf__name_by_offset(types, type->name_off));
    return slice_split(&name, "___");
}

/* `kept` has the kernel's ids, in the order of the new ones. Its first is that of void. */
static void keep(struct table *kept, uint32_t *id)
{
    *id = table_intern(kept, KEY_OF(*id));
}

static void keep_namesakes(struct table *kept, const struct btf *kernel, const struct btf *object)
{
    struct table names;
    table_init(&names, 0);
    for (uint32_t id = 1; id < btf__type_cnt(object); id++)
        table_intern(&names, essential_name(object, id));
    for (uint32_t id = 0, count = btf__type_cnt(kernel); id < count; id++) {
        struct slice name = essential_name(kernel, id);
        if (!id || (name.size && table_find(&names, name) != TABLE_MISSING))
            table_intern(kept, KEY_OF(id));
    }
    table_deinit(&names);
}

static void keep_parts(struct table *kept, struct btf_type *copy)
{
    if (btf_is_ptr(copy)) {
        copy->type = 0;
    } else if (btf_is_mod(copy) || btf_is_typedef(copy)) {
        keep(kept, &copy->type);
    } else if (btf_is_array(copy)) {
        keep(kept, &btf_array(copy)->type);
        keep(kept, &btf_array(copy)->index_type);
    }
    for (int i = 0; btf_is_composite(copy) && i < btf_vlen(copy); i++)
        keep(kept, &btf_members(copy)[i].type);
}

static bool copy_types(struct btf *extract, const struct btf *kernel, const struct btf *object)
{
    struct table kept;
    table_init(&kept, 0);
    keep_namesakes(&kept, kernel, object);
    bool ok = true;
    for (uint32_t id = 1; ok && id < kept.count; id++) {
        uint32_t original = *(const uint32_t *)(const void *)table_key(&kept, id).data;
        ok = btf__add_type(extract, kernel, btf__type_by_id(kernel, original)) > 0;
        if (ok)
            keep_parts(&kept, (struct btf_type *)btf__type_by_id(extract, id));
    }
    table_deinit(&kept);
    return ok;
}

bool extract_kernel_types(const struct btf *kernel, const struct btf *of_object, int fd)
{
    struct btf *extract = btf__new_empty();
    uint32_t size = 0;
    const char *bytes =
        extract && copy_types(extract, kernel, of_object) ? btf__raw_data(extract, &size) : NULL;
    bool ok = bytes && write_all_at(fd, (struct slice){bytes, size}, 0);
    btf__free(extract);
    return ok;
}
