#include "stack/frame_layer.h"

#include <stdlib.h>

#include "model/location.h"
#include "stack/denoise.h"
#include "util/buffer.h"
#include "util/number.h"
#include "util/pattern.h"

/*
 * Each list is of words between blanks. One that ends in '*' is a prefix, and one that ends in '#'
 * may be followed by a version. Each has at least two characters before that.
 */

static const char system_binaries[] = "libc.so* libc-2.* libc.musl* ld-linux* ld-musl* ld-2.* "
                                      "ld64.so* libpthread* librt.so* libdl.so* "
                                      "libnss_* libgcc_s* libasan* libtsan* [vdso] vdso";

static const char runtime_binaries[] =
    "libstdc++* libc++* libstd-* python python2* python3* libpython* java libjvm.so libjava.so "
    "libjli.so libnio.so "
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
    "log.* log/* net.* net/* crypto/* compress/* encoding/* golang.org/x/sys/* archive/* "
    "database/* debug/* html/* image/* mime.* mime/* path/* text/* vendor/golang.org/* reflect.* "
    "sync.* time.* testing.* context.* expvar.* flag.* go/* image.* math/big.* testing/* "
    /* Java */
    "java/* java.* javax/* javax.* sun/* sun.* jdk/* jdk.* Java_java_* Java_sun_* Java_jdk_* "
    "Interpreter call_stub StubRoutines* JavaCalls::* "
    /* Python and node */
    "_Py* Py_* PyEval_* PyObject_* PyRun_* PyImport_* PyVectorcall_* PyCFunction_* "
    "py_trampoline* Builtins_* Builtin:* BytecodeHandler:* v8::* node::* uv__* uv_fs_* uv_run";

/* A Java frame's path starts with its package, and says nothing of the jar that it came from. */
static const char runtime_packages[] = "java/* javax/* jdk/* sun/* com/sun/* kotlin/* scala/*";
static const char library_packages[] =
    "org/apache/* org/springframework/* org/hibernate/* org/eclipse/* org/jboss/* org/glassfish/* "
    "org/slf4j/* org/junit/* org/gradle/* org/jooq/* org/mybatis/* org/yaml/* org/postgresql/* "
    "org/mariadb/* org/sqlite/* org/h2/* org/rocksdb/* com/mysql/* com/mongodb/* com/zaxxer/* "
    "com/google/* com/fasterxml/* com/amazonaws/* software/amazon/* oracle/* redis/clients/* "
    "ch/qos/* io/netty/* io/grpc/* io/lettuce/* io/vertx/* io/undertow/* io/quarkus/* reactor/* "
    "okhttp3/* okio/* jakarta/* kotlinx/* akka/*";

static const char installed_folders[] = "/usr/* /lib* /nix/store/* /snap/*";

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
    if (name.size < 2)
        return false;
    /* Few words start as the name does, and strstr finds those quickly. */
    const char start[] = {' ', name.data[0], name.data[1], '\0'};
    for (const char *word = list; !matches(name, slice_between(word, strchrnul(word, ' '))); word++)
        if (!(word = strstr(word, start)))
            return false;
    return true;
}

/*
 * "<&std::fs::File as std::io::Read>::read" belongs to its type; or if that is generic or of
 * the standard library, to its trait.
 */
static struct slice owner_of_rust_method(struct slice name)
{
    if (!slice_drop_prefix(&name, "<"))
        return name;
    while (slice_drop_prefix(&name, "&") || slice_drop_prefix(&name, "mut ") ||
           slice_drop_prefix(&name, "dyn "))
        continue;
    struct slice trait = name;
    struct slice type = slice_split(&trait, " as ");
    bool is_extension = slice_find(trait, "::") && is_listed(type, runtime_functions);
    return slice_find(type, "::") && !is_extension ? name : trait;
}

/* "/lib/python3.11/", "/lib64/python3.13t/" or "/lib/python311.zip/". */
static bool is_in_python_home(struct slice path)
{
    const char *at = slice_find(path, "/lib/python3");
    at = at ? at : slice_find(path, "/lib64/python3");
    struct slice rest = at ? slice_between(at, slice_end(path)) : SLICE("");
    slice_split(&rest, "python3");
    slice_drop_prefix(&rest, ".");
    return rest.size && is_digit(rest.data[0]);
}

/* Of Python and of Node. LAYER_APPLICATION if it says nothing. */
static enum frame_layer layer_of_path(struct slice path)
{
    if (slice_find(path, "-packages/") || slice_find(path, "/node_modules/"))
        return LAYER_LIBRARY;
    return slice_find(path, "<frozen ") || is_in_python_home(path) ? LAYER_RUNTIME
                                                                   : LAYER_APPLICATION;
}

/* A library in any other "lib" is taken for the user's if it has lines, or no version. */
static bool is_installed_library(struct slice path, const struct frame *frame)
{
    struct slice name = slice_basename(path);
    return slice_find(name, ".so") &&
           (is_listed(path, installed_folders) || layer_of_path(path) == LAYER_LIBRARY ||
            (slice_ends(slice_between(path.data, name.data), "/lib/") && slice_find(name, ".so.") &&
             frame->source == EMPTY_STRING));
}

static enum frame_layer layer_by_name(const struct store *store, const struct frame *frame,
                                      struct slice name)
{
    struct slice source = store_string(store, frame->source);
    struct slice file = frame->flags & FRAME_INLINED ? slice_split(&source, ":") : SLICE("");
    if (is_listed(name, system_functions) || is_listed(file, system_sources))
        return LAYER_SYSTEM;
    bool is_in_cxx_header = file.size && (!slice_find_char(file, '.') || slice_ends(file, ".tcc"));
    if (is_in_cxx_header || slice_find(name, " node:") ||
        is_listed(owner_of_rust_method(without_clone_suffixes(name)), runtime_functions))
        return LAYER_RUNTIME;
    /* In a perf map a name ends in its file, as in "py::dump:/usr/lib/python3.12/json/a.py". */
    return layer_of_path(name);
}

static enum frame_layer guess_layer(const struct store *store, const struct frame *frame,
                                    struct slice name)
{
    if (frame->flags & (FRAME_OF_SYSTEM | FRAME_OF_RUNTIME))
        return frame->flags & FRAME_OF_SYSTEM ? LAYER_SYSTEM : LAYER_RUNTIME;
    if (frame->flags & (FRAME_OF_LIBRARY | FRAME_OF_APPLICATION))
        return frame->flags & FRAME_OF_LIBRARY ? LAYER_LIBRARY : LAYER_APPLICATION;

    struct slice path = store_string(store, frame->binary);
    /* Such as the methods that dataclasses writes; but `python -c` has the user's code there. */
    if (frame->flags & FRAME_SCRIPT && slice_is(path, "<string>") && slice_starts(name, "__"))
        return LAYER_RUNTIME;
    if (frame->flags & FRAME_SCRIPT)
        return is_listed(path, runtime_packages)   ? LAYER_RUNTIME
               : is_listed(path, library_packages) ? LAYER_LIBRARY
                                                   : layer_of_path(path);
    struct slice binary = slice_basename(path);
    bool has_name = frame->symbol != EMPTY_STRING;
    if (frame->flags & FRAME_KERNEL || (!has_name && (!path.size || slice_is(path, "[unknown]"))) ||
        is_listed(binary, system_binaries))
        return LAYER_SYSTEM;
    if (is_listed(binary, runtime_binaries) || slice_find(path, "/lib-dynload/") ||
        (!has_name && frame->flags & FRAME_JIT))
        return LAYER_RUNTIME;
    enum frame_layer layer = has_name ? layer_by_name(store, frame, name) : LAYER_APPLICATION;
    return layer == LAYER_APPLICATION && is_installed_library(path, frame) ? LAYER_LIBRARY : layer;
}

struct app_pattern {
    struct app_pattern *next;
    regex_t regex;
};

bool app_pattern_add(struct app_pattern **list, const char *regex, struct error *error)
{
    struct app_pattern *pattern = must_malloc(sizeof *pattern);
    if (!compile_pattern(&pattern->regex, regex, error)) {
        free(pattern);
        return false;
    }
    pattern->next = *list;
    *list = pattern;
    return true;
}

void app_pattern_destroy(struct app_pattern *list)
{
    for (struct app_pattern *next; list; list = next) {
        next = list->next;
        regfree(&list->regex);
        free(list);
    }
}

static bool is_app(const struct app_pattern *app, struct slice text)
{
    struct buffer subject = {0};
    buffer_add(&subject, text);
    while (app && regexec(&app->regex, buffer_string(&subject), 0, NULL, 0) != 0)
        app = app->next;
    buffer_deinit(&subject);
    return app && text.size;
}

enum frame_layer layer_of_frame(const struct store *store, const struct frame *frame,
                                struct slice name, const struct app_pattern *app)
{
    enum frame_layer layer = guess_layer(store, frame, name);
    if (!app || frame->flags & FRAME_KERNEL)
        return layer;
    struct slice source = store_string(store, frame->source);
    struct slice path = store_string(store, frame->binary);
    take_source_line(&source);
    /* A whole binary holds what its compiler has put there from libc and the standard library. */
    bool is_by_binary = (layer >= LAYER_LIBRARY || frame->flags & FRAME_SCRIPT) &&
                        (is_app(app, path) || is_app(app, slice_basename(path)));
    if (is_by_binary || is_app(app, name) || is_app(app, source))
        return LAYER_APPLICATION;
    return layer == LAYER_APPLICATION ? LAYER_LIBRARY : layer;
}

bool hides_script(const struct store *store, const struct frame *frame)
{
    static const char *const interpreters[] = {PYTHON_EVALUATOR,
                                               "Builtins_InterpreterEntryTrampoline"};
    struct slice symbol = store_string(store, frame->symbol);
    if (!symbol.size)
        return frame->flags & FRAME_JIT;
    return SLICE_ANY(slice_starts, symbol, interpreters) ||
           (frame->flags & FRAME_JIT && slice_is(symbol, "Interpreter"));
}
