#include "record/bpf/object.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/bpf/casts.h"
#include "record/bpf/refusal.h"
#include "record/bpf/type_extract.h"

/* The Makefile names the file, and makes this object depend on it. */
__asm__(".pushsection .rodata\n.balign 8\nbpf_object_start:\n.incbin \"" BPF_OBJECT
        "\"\nbpf_object_end:\n.popsection\n");
/* Unless they are hidden, clang for arm64 asks the GOT for them, and lld gives wrong addresses. */
__attribute__((visibility("hidden"))) extern const char bpf_object_start[], bpf_object_end[];

enum {
    VERIFIER_LOG_SIZE = 16 << 20
};

struct half_job {
    struct bpf_object *object;
    char *log;
    int cause;
};

/* `word_type` is the program's only constant. */
static void open_half(struct half_job *half, struct slice bytes, const char *types,
                      uint32_t word_type)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "syscollapse",
                .kernel_log_buf = half->log, .kernel_log_size = VERIFIER_LOG_SIZE,
                .btf_custom_path = types);
    half->object = bpf_object__open_mem(bytes.data, bytes.size, &options);
    half->cause =
        half->object
            ? -bpf_map__set_initial_value(bpf_object__find_map_by_name(half->object, ".rodata"),
                                          &word_type, sizeof word_type)
            : errno;
}

/* Fits them to this kernel, whose types they will look up in `types_fd`. */
static void open_halves(struct half_job halves[HALF_COUNT], struct buffer *bytes, int types_fd,
                        bool *casts)
{
    struct btf *kernel = btf__parse_raw(KERNEL_TYPES);
    if (!kernel) {
        halves[0].cause = errno;
        return;
    }
    buffer_set(bytes, slice_between(bpf_object_start, bpf_object_end));
    uint32_t word_type = *casts ? link_casts(bytes, kernel) : 0;
    *casts = word_type != 0;
    char types[sizeof "/proc/self/fd/2147483647"];
    snprintf(types, sizeof types, "/proc/self/fd/%d", types_fd);
    for (size_t i = 0; i < HALF_COUNT; i++)
        open_half(&halves[i], buffer_slice(bytes), types, word_type);
    if (!halves[0].cause &&
        !extract_kernel_types(kernel, bpf_object__btf(halves[0].object), types_fd))
        halves[0].cause = errno;
    btf__free(kernel);
}

static void *load_half(void *context)
{
    struct half_job *half = context;
    half->cause = -bpf_object__load(half->object);
    return NULL;
}

/* Returns its descriptor, or minus an errno. */
static int create_map(const struct bpf_map *map)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = bpf_map__map_flags(map));
    /* The kernel wants types for the storage of tasks, and plain bytes will do. */
    struct btf *types = bpf_map__type(map) == BPF_MAP_TYPE_TASK_STORAGE ? btf__new_empty() : NULL;
    if (types) {
        int number = btf__add_int(types, "int", sizeof(int), BTF_INT_SIGNED);
        options.btf_key_type_id = (uint32_t)number;
        options.btf_value_type_id =
            (uint32_t)btf__add_array(types, number, number, bpf_map__value_size(map) / sizeof(int));
        options.btf_fd = btf__load_into_kernel(types) ? 0 : (uint32_t)btf__fd(types);
    }
    int fd = bpf_map_create(bpf_map__type(map), bpf_map__name(map), bpf_map__key_size(map),
                            bpf_map__value_size(map), bpf_map__max_entries(map), &options);
    btf__free(types);
    return fd;
}

/* Returns 0 or an errno. */
static int share_maps(const struct loaded_object *object, const struct map_size *sizes)
{
    for (; sizes->name; sizes++)
        bpf_map__set_max_entries(bpf_object__find_map_by_name(object->halves[0], sizes->name),
                                 sizes->entries);
    int cause = 0;
    for (struct bpf_map *map = NULL;
         !cause && (map = bpf_object__next_map(object->halves[0], map));) {
        if (bpf_map__is_internal(map))
            continue;
        int fd = create_map(map);
        if (fd < 0)
            return -fd;
        cause = -bpf_map__reuse_fd(
            bpf_object__find_map_by_name(object->halves[1], bpf_map__name(map)), fd);
        cause = cause ? cause : -bpf_map__reuse_fd(map, fd);
        close(fd);
    }
    return cause;
}

static enum channel channel_of(const struct bpf_program *part)
{
    if (bpf_program__type(part) == BPF_PROG_TYPE_PERF_EVENT)
        return VIA_FAULT;
    return strcmp(bpf_program__section_name(part), "raw_tp/io_uring") == 0 ? VIA_IO_URING
                                                                           : VIA_SYSCALL;
}

/* The first half has what is for syscalls. */
static void choose_parts(struct loaded_object *object, const struct record_settings *settings)
{
    for (size_t half = 0; half < HALF_COUNT; half++) {
        for (struct bpf_program *part = NULL;
             (part = bpf_object__next_program(object->halves[half], part));) {
            enum channel channel = channel_of(part);
            bool is_needed = half ? channel != VIA_SYSCALL && wants_channel(settings, channel)
                                  : channel == VIA_SYSCALL;
            bpf_program__set_autoload(part, is_needed);
            if (is_needed)
                object->parts[object->part_count++] = part;
        }
    }
}

/* `casts` says whether it may use them, and then whether it has. */
static bool load_halves(struct loaded_object *object, const struct map_size *sizes,
                        const struct record_settings *settings, bool *casts, struct error *error)
{
    struct half_job halves[HALF_COUNT];
    libbpf_set_print(NULL);
    int types_fd = memfd_create("types", MFD_CLOEXEC);
    if (types_fd < 0)
        return fail(error, "cannot make a file for the kernel's types: %s", strerror(errno));
    for (size_t i = 0; i < HALF_COUNT; i++)
        halves[i] = (struct half_job){.log = must_calloc(VERIFIER_LOG_SIZE, 1)};
    struct buffer bytes = {0};
    open_halves(halves, &bytes, types_fd, casts);
    for (size_t i = 0; i < HALF_COUNT; i++)
        object->halves[i] = halves[i].object;
    if (!halves[0].cause && !halves[1].cause)
        halves[0].cause = share_maps(object, sizes);
    if (!halves[0].cause && !halves[1].cause) {
        choose_parts(object, settings);
        pthread_t beside;
        bool is_beside = pthread_create(&beside, NULL, load_half, &halves[1]) == 0;
        load_half(&halves[0]);
        if (is_beside)
            pthread_join(beside, NULL);
        else
            load_half(&halves[1]);
    }
    close(types_fd);
    buffer_deinit(&bytes);
    const struct half_job *worst = &halves[!halves[0].cause];
    bool ok = !worst->cause || explain_bpf_refusal(worst->cause, worst->log, error);
    for (size_t i = 0; i < HALF_COUNT; i++)
        free(halves[i].log);
    return ok;
}

bool object_load(struct loaded_object *object, const struct map_size *sizes,
                 const struct record_settings *settings, struct error *error)
{
    bool casts = true;
    bool ok = load_halves(object, sizes, settings, &casts, error);
    if (ok || !casts)
        return ok;
    /* They only save time, and a kernel may have them and not allow them in some kind of program.
     */
    object_unload(object);
    return load_halves(object, sizes, settings, &(bool){false}, error);
}

void object_unload(struct loaded_object *object)
{
    for (size_t i = 0; i < HALF_COUNT; i++)
        bpf_object__close(object->halves[i]);
    *object = (struct loaded_object){0};
}

int object_map_fd(const struct loaded_object *object, const char *name)
{
    return bpf_object__find_map_fd_by_name(object->halves[0], name);
}

struct bpf_program *object_part(const struct loaded_object *object, const char *name)
{
    for (size_t i = 0; i < object->part_count; i++)
        if (strcmp(bpf_program__name(object->parts[i]), name) == 0)
            return object->parts[i];
    return NULL;
}
