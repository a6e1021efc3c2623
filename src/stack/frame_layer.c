#include "stack/frame_layer.h"

#include "util/number.h"

/*
 * Each list is of words between blanks. One that ends in '*' is a prefix, and one that ends in '#'
 * may be followed by a version.
 */

static const char system_binaries[] = "libc.so* libc-2.* libc.musl* ld-linux* ld-musl* ld-2.* "
                                      "ld64.so* libpthread* librt.so* libdl.so* "
                                      "libnss_* libgcc_s* libasan* libtsan* [vdso] vdso";

static const char runtime_binaries[] =
    "libstdc++* libc++* libstd-* python# libpython* java libjvm.so libjava.so libjli.so libnio.so "
    "libnet.so libzip.so libjimage.so node nodejs libnode.so* libuv.so*";

/* For static programs, inlined wrappers and folded stacks, where no binary gives libc away. */
static const char system_functions[] =
    "__libc_* __GI_* ___* __read* __write* __pread* __pwrite* __open* __send* __recv* __fread* "
    "__fwrite* __fgets* __fflush* __fsync __fdatasync __getdelim __printf* __fprintf* __vprintf* "
    "__vfprintf* __overflow __uflow __underflow __stdio_* __syscall* __internal_syscall* __isoc* "
    "__run_exit_handlers __clone* __cxa_* __restore_rt "
    "_IO_* _dl_* _nl_* _start start_thread clone clone3 syscall new_do_write buffered_vfprintf "
    "outstring_func printf_core entry_SYSCALL* do_syscall* "
    "read write pread# pwrite# readv writev preadv# pwritev# preadv64v2 pwritev64v2 recv recvfrom "
    "recvmsg "
    "recvmmsg send sendto sendmsg sendmmsg sendfile# splice tee vmsplice copy_file_range fsync "
    "fdatasync sync syncfs msync sync_file_range open# openat# creat# eventfd_read eventfd_write "
    "fopen# fclose fflush fflush_unlocked fread fread_unlocked fwrite fwrite_unlocked fgets "
    "fgets_unlocked fputs fputs_unlocked fgetc fputc getc putc getc_unlocked putc_unlocked getchar "
    "putchar puts getline getdelim fscanf scanf fseek fseeko# printf fprintf dprintf vprintf "
    "vfprintf "
    "vdprintf perror exit";

static const char runtime_functions[] =
    /* C++ and Rust */
    "std::* __gnu_cxx::* __rust* core::* alloc::* "
    /* Go */
    "runtime.* runtime/* syscall.* internal/* os.* os/* io.* io/* bufio.* bytes.* strings.* fmt.* "
    "log.* log/* net.* net/* crypto/* compress/* encoding/* golang.org/x/sys/* "
    /* Java */
    "java/* java.* javax/* javax.* sun/* sun.* jdk/* jdk.* Java_java_* Java_sun_* Java_jdk_* "
    "Interpreter call_stub StubRoutines* JavaCalls::* "
    /* Python and node */
    "_Py* Py_* PyEval_* PyObject_* PyRun_* PyImport_* PyVectorcall_* PyCFunction_* "
    "py_trampoline* Builtins_* Builtin:* BytecodeHandler:* v8::* node::* uv__* uv_fs_* uv_run";

static const char system_sources[] = "stdio.h stdio2.h unistd.h fcntl2.h socket2.h";

static bool matches(struct slice name, struct slice word)
{
    bool is_prefix = slice_drop_suffix(&word, "*");
    bool takes_version = slice_drop_suffix(&word, "#");
    if (!slice_equals(slice_first(name, word.size), word))
        return false;
    for (size_t i = word.size; i < name.size && !is_prefix; i++)
        if (!takes_version || !(is_digit(name.data[i]) || name.data[i] == '.'))
            return false;
    return true;
}

static bool is_listed(struct slice name, const char *list)
{
    /* Few words start as the name does, and strchr finds those quickly. */
    for (const char *at = list; name.size && name.data[0] && (at = strchr(at, name.data[0])); at++)
        if ((at == list || at[-1] == ' ') && matches(name, slice_between(at, strchrnul(at, ' '))))
            return true;
    return false;
}

/*
 * "<&std::fs::File as std::io::Read>::read" belongs to its type; or if that is generic, to its
 * trait.
 */
static struct slice owner_of_rust_method(struct slice name)
{
    if (!slice_drop_prefix(&name, "<"))
        return name;
    while (slice_drop_prefix(&name, "&") || slice_drop_prefix(&name, "mut ") ||
           slice_drop_prefix(&name, "dyn "))
        continue;
    struct slice trait = name;
    return slice_find(slice_split(&trait, " as "), "::") ? name : trait;
}

/*
 * A script's frame ends in its file, as in "JS:*write node:fs:12" and
 * "py::dump:/usr/lib/python3.12/json/a.py".
 */
static bool is_script_of_runtime(struct slice name)
{
    if (slice_starts(name, "py::"))
        return slice_find(name, ":<frozen ") ||
               (slice_find(name, "/lib/python") && !slice_find(name, "-packages/"));
    return slice_find(name, " node:") != NULL;
}

enum frame_layer layer_of_frame(const struct store *store, const struct frame *frame,
                                struct slice name)
{
    if (frame->flags & (FRAME_OF_SYSTEM | FRAME_OF_RUNTIME))
        return frame->flags & FRAME_OF_SYSTEM ? LAYER_SYSTEM : LAYER_RUNTIME;
    if (frame->flags & FRAME_OF_APPLICATION)
        return LAYER_APPLICATION;

    struct slice path = store_string(store, frame->binary);
    struct slice binary = slice_basename(path);
    struct slice source = store_string(store, frame->source);
    struct slice source_file = slice_split(&source, ":");
    bool has_name = frame->symbol != EMPTY_STRING;
    if (frame->flags & FRAME_KERNEL || (!has_name && (!path.size || slice_is(path, "[unknown]"))) ||
        is_listed(binary, system_binaries))
        return LAYER_SYSTEM;
    if (is_listed(binary, runtime_binaries) || slice_find(path, "/lib-dynload/") ||
        (!has_name && frame->flags & FRAME_JIT))
        return LAYER_RUNTIME;
    if (!has_name)
        return LAYER_APPLICATION;

    if (is_listed(name, system_functions) ||
        (frame->flags & FRAME_INLINED && is_listed(source_file, system_sources)))
        return LAYER_SYSTEM;
    bool is_in_cxx_header = frame->flags & FRAME_INLINED && source_file.size &&
                            (!slice_find_char(source_file, '.') || slice_ends(source_file, ".tcc"));
    return is_in_cxx_header || is_script_of_runtime(name) ||
                   is_listed(owner_of_rust_method(name), runtime_functions)
               ? LAYER_RUNTIME
               : LAYER_APPLICATION;
}
