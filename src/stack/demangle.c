#include "stack/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

#include "util/fault_guard.h"
#include "util/number.h"

enum {
    RUST_HASH_SIZE = sizeof "::h0123456789abcdef" - 1,
    /* Each reference to an earlier part can multiply the work. */
    HARMLESS_REFERENCES = 24,
    MAX_D_SYMBOL_SIZE = 1024, /* libiberty's D demangler cannot be stopped half-way. */
};

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

struct attempt {
    demangler *run;
    const char *mangled;
    int options;
    char *room; /* For MAX_DEMANGLED_SIZE bytes. */
    size_t size;
    bool has_succeeded;
    jmp_buf too_long;
};

static void emit_bounded(const char *text, size_t size, void *context)
{
    struct attempt *attempt = context;
    if (attempt->size + size > MAX_DEMANGLED_SIZE)
        longjmp(attempt->too_long, 1);
    if (size)
        memcpy(attempt->room + attempt->size, text, size);
    attempt->size += size;
}

static void make_attempt(void *context)
{
    struct attempt *attempt = context;
    if (setjmp(attempt->too_long) == 0)
        attempt->has_succeeded =
            attempt->run(attempt->mangled, attempt->options, emit_bounded, attempt);
}

static bool has_many_references(const char *mangled, char mark)
{
    size_t count = 0;
    for (; *mangled; mangled++)
        count += *mangled == mark;
    return count > HARMLESS_REFERENCES;
}

/* With `may_dawdle`, it could search without end and emit nothing, as for a C++ parameter pack. */
static bool run_bounded(demangler *run, bool may_dawdle, const char *mangled, int options,
                        struct buffer *out)
{
    struct attempt attempt = {.run = run,
                              .mangled = mangled,
                              .options = options,
                              .room = buffer_room(out, MAX_DEMANGLED_SIZE)};
    if (may_dawdle)
        run_briefly(make_attempt, &attempt);
    else
        make_attempt(&attempt);
    out->size += attempt.has_succeeded ? attempt.size : 0;
    return attempt.has_succeeded;
}

static int demangle_d(const char *mangled, int options, demangle_callbackref emit, void *context)
{
    bool is_safe = strlen(mangled) <= MAX_D_SYMBOL_SIZE && !has_many_references(mangled, 'Q');
    char *text = is_safe ? dlang_demangle(mangled, options) : NULL;
    bool fits = text && strlen(text) <= MAX_DEMANGLED_SIZE;
    if (fits)
        emit(text, strlen(text), context);
    free(text);
    return fits;
}

static bool demangle_mangled(const char *mangled, int options, struct buffer *out)
{
    /* Rust comes first, because its legacy names are valid C++ names too. */
    return run_bounded(rust_demangle_callback, false, mangled, options, out) ||
           run_bounded(cplus_demangle_v3_callback, has_many_references(mangled, 'S'), mangled,
                       options, out) ||
           run_bounded(demangle_d, false, mangled, options, out);
}

static struct slice without_rust_hash(struct slice name)
{
    if (name.size <= RUST_HASH_SIZE)
        return name;
    struct slice hash = slice_after(name, name.size - RUST_HASH_SIZE);
    uint64_t value;
    if (slice_drop_prefix(&hash, "::h") && take_hex(&hash, &value) && hash.size == 0)
        name.size -= RUST_HASH_SIZE;
    return name;
}

/* A C++ demangler leaves Rust's escapes in. Mangling the path again lets libiberty undo them. */
static void remangle_rust(struct slice path, struct buffer *mangled)
{
    buffer_add(mangled, SLICE("_ZN"));
    while (path.size) {
        struct slice component = slice_split(&path, "::");
        buffer_add_decimal(mangled, component.size);
        buffer_add(mangled, component);
    }
    buffer_add(mangled, SLICE("17h0123456789abcdefE"));
}

static bool has_rust_escapes(struct slice name)
{
    return slice_find(name, "$LT$") || slice_find(name, "$u7b$") || slice_find(name, "$u20$");
}

void demangle(struct slice symbol, enum demangle_detail detail, struct buffer *out)
{
    const char *at_sign = slice_find_char(symbol, '@');
    struct slice whole = at_sign ? slice_between(symbol.data, at_sign) : symbol;
    struct slice name = without_rust_hash(whole);

    struct buffer mangled = {0};
    if (may_be_mangled(name))
        buffer_add(&mangled, name);
    else if (slice_find_char(name, '$') && (name.size < whole.size || has_rust_escapes(name)))
        remangle_rust(name, &mangled);

    int options = detail == DEMANGLE_WITH_PARAMETERS ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    if (mangled.size == 0 || !demangle_mangled(buffer_string(&mangled), options, out))
        buffer_add(out, name);
    buffer_add(out, slice_after(symbol, whole.size));
    buffer_deinit(&mangled);
}
