#include "stack/denoise.h"

#include <ctype.h>

#include "util/number.h"

enum {
    RANDOM_SIZE = 6, /* As mkstemp makes it. */
    LEAST_ADDRESS_DIGITS = 5,
};

static size_t span(struct slice text, bool (*belongs)(char c))
{
    size_t size = 0;
    while (size < text.size && belongs(text.data[size]))
        size++;
    return size;
}

static bool is_of_version(char c)
{
    return is_digit(c) || c == '.';
}

static bool ends_with_any(const struct buffer *text, const char *const *endings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (slice_ends(buffer_slice(text), endings[i]))
            return true;
    return false;
}

/* "JS:*load a.js:3:1" and "LazyCompile:~load a.js:3" are one function in two tiers. */
static struct slice take_jit_tier(struct buffer *out, struct slice name, enum noise noise)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Eval:", "Script:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (slice_starts(slice_after(name, name.size < strlen(kinds[i]) ? 0 : strlen(kinds[i])),
                         ":") ||
            !slice_drop_prefix(&name, kinds[i]))
            continue;
        buffer_add(out, SLICE("JS:"));
        while (name.size && slice_find_char(SLICE("*~^+'"), name.data[0]))
            name = slice_after(name, 1);
        for (const char *colon; noise == NOISE_OF_BUILDS &&
                                (colon = slice_find_last_char(name, ':')) &&
                                is_all_digits(slice_between(colon + 1, slice_end(name)));)
            name = slice_between(name.data, colon);
        break;
    }
    return name;
}

struct slice without_clone_suffixes(struct slice name)
{
    static const char *const marks[] = {" [clone ",      ".constprop.", ".isra.",     ".part.",
                                        ".cold.",        ".llvm.",      ".lto_priv.", ".__uniq.",
                                        ".specialized.", ".clone.",     "@"};
    if (span(name, is_word) == name.size)
        return name;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *found = slice_find(name, marks[i]);
        const char *after = found ? found + strlen(marks[i]) : NULL;
        /* In Go and Java, "a.part.b" is an ordinary name. */
        if (found && found > name.data && after < slice_end(name) &&
            (marks[i][0] == '.' ? is_digit(*after) : !slice_find_char(name, '/')))
            name = slice_between(name.data, found);
    }
    while (slice_drop_suffix(&name, ".cold") || slice_drop_suffix(&name, ".localalias"))
        continue;
    return name;
}

/* "[libc-2.31.so]", "[libssl.so.3]", "[python3.11]" and "[perf-812.map]". */
static void denoise_binary(struct buffer *out, struct slice name, enum noise noise)
{
    if (slice_starts(name, "[jitted-") ||
        (slice_starts(name, "[perf-") && slice_ends(name, ".map]"))) {
        buffer_add(out, SLICE("[jit]"));
        return;
    }
    for (size_t i = 0; i < name.size;) {
        struct slice rest = slice_after(name, i);
        bool has_dash = slice_drop_prefix(&rest, "-");
        struct slice version = slice_first(rest, span(rest, is_of_version));
        slice_drop_suffix(&version, ".");
        if (noise == NOISE_OF_BUILDS && slice_find_char(version, '.'))
            i += has_dash + version.size;
        else
            buffer_add_char(out, name.data[i++]);
    }
}

void denoise_frame(struct buffer *out, struct slice name, enum noise noise)
{
    /*
     * What a number follows in the lambdas of Java, which counts them as it runs; and of the
     * others.
     */
    static const char *const numbered_in_runs[] = {"$$Lambda$", "Accessor", "$Proxy",
                                                   "LambdaForm$MH/", "LambdaForm$DMH/"};
    static const char *const numbered_in_builds[] = {
        "#",     "$",       "$_",         "'lambda", "'unnamed", "__lambda",
        ".func", ".gowrap", ".deferwrap", ".funcN.", "._omp_fn."};
    out->size = 0;
    slice_drop_suffix(&name, "_[i]");
    if (slice_starts(name, "[") && slice_ends(name, "]")) {
        denoise_binary(out, name, noise);
        return;
    }
    name = take_jit_tier(out, name, noise);
    if (noise == NOISE_OF_BUILDS && out->size == 0)
        name = without_clone_suffixes(name);

    while (name.size) {
        size_t digits = span(name, is_digit);
        size_t address = slice_starts(name, "0x") ? span(slice_after(name, 2), is_hex_digit) : 0;
        size_t taken = digits ? digits : 1;
        if (address >= LEAST_ADDRESS_DIGITS) {
            buffer_add(out, SLICE("0xN"));
            taken = 2 + address;
        } else if (digits &&
                   (ends_with_any(out, numbered_in_runs, COUNT_OF(numbered_in_runs)) ||
                    (noise == NOISE_OF_BUILDS &&
                     ends_with_any(out, numbered_in_builds, COUNT_OF(numbered_in_builds))))) {
            /* clang's first lambda has no number. */
            if (!slice_ends(buffer_slice(out), "'lambda"))
                buffer_add_char(out, 'N');
        } else {
            buffer_add(out, slice_first(name, taken));
        }
        name = slice_after(name, taken);
    }
}

void denoise_libc_function(struct buffer *out, struct slice name)
{
    struct slice bare = name;
    while (slice_drop_prefix(&bare, "_") || slice_drop_prefix(&bare, "GI_") ||
           slice_drop_prefix(&bare, "libc_") || slice_drop_prefix(&bare, "IO_") ||
           slice_drop_prefix(&bare, "new_") || slice_drop_prefix(&bare, "isoc99_") ||
           slice_drop_prefix(&bare, "isoc23_"))
        continue;
    while (slice_drop_suffix(&bare, "_nocancel") || slice_drop_suffix(&bare, "_chk") ||
           slice_drop_suffix(&bare, "_unlocked") || slice_drop_suffix(&bare, "_impl") ||
           slice_drop_suffix(&bare, "64"))
        continue;
    buffer_set(out, bare.size ? bare : name);
}

void denoise_comm(struct buffer *out, struct slice comm, bool takes_any_number)
{
    out->size = 0;
    while (comm.size) {
        size_t digits = span(comm, is_digit);
        bool follows_word =
            out->size && (is_letter(out->data[out->size - 1]) || out->data[out->size - 1] == '.');
        size_t taken = digits ? digits : 1;
        buffer_add(out, digits && (takes_any_number || !follows_word) ? SLICE("N")
                                                                      : slice_first(comm, taken));
        comm = slice_after(comm, taken);
    }
}

static bool is_alphanumeric(char c)
{
    return is_letter(c) || is_digit(c);
}

/* Words have capitals only at their start, and digits only at their end. */
static bool looks_random(struct slice word)
{
    for (size_t i = 1; i < word.size; i++)
        if (isupper((uint8_t)word.data[i]) ||
            (is_digit(word.data[i - 1]) && !is_digit(word.data[i])))
            return word.size >= RANDOM_SIZE;
    return false;
}

static void add_temporary_part(struct buffer *out, struct slice part)
{
    /* Python's own, whose letters may all be small. */
    if (slice_starts(part, "tmp") && span(part, is_word) == strlen("tmp12345678") &&
        !slice_starts(part, "tmp_")) {
        buffer_add(out, SLICE("tmpXXXXXX"));
        part = slice_after(part, span(part, is_word));
    }
    while (part.size) {
        size_t size = span(part, is_alphanumeric);
        struct slice word = slice_first(part, size ? size : 1);
        size_t letters = span(word, is_letter);
        part = slice_after(part, word.size);
        if (looks_random(word) && !slice_ends(word, "XXXXXX"))
            buffer_add(out, SLICE("XXXXXX"));
        else if (size - letters >= 3 && is_all_digits(slice_after(word, letters)))
            buffer_printf(out, "%.*sN", (int)letters, word.data);
        else
            buffer_add(out, word);
    }
}

void denoise_temporary_name(struct buffer *out, struct slice name)
{
    out->size = 0;
    add_temporary_part(out, name);
}

void denoise_file(struct buffer *out, struct slice file, struct slice folder)
{
    struct slice inside = slice_after(file, file.size < folder.size ? 0 : folder.size);
    if (folder.size > 1 && slice_equals(slice_first(file, folder.size), folder) &&
        (!inside.size || slice_drop_prefix(&inside, "/")))
        file = inside.size ? inside : SLICE(".");

    /* The kernel cut it before the folder's own name had ended. */
    struct slice kept = file;
    if (slice_drop_suffix(&kept, "...") && slice_starts(kept, "/") &&
        slice_equals(slice_first(folder, kept.size), kept))
        file = SLICE("...");

    buffer_set(out, slice_is(file, "/") ? file : SLICE(""));
    bool has_pids = slice_starts(file, "/proc/") || slice_starts(file, "/tmp/hsperfdata_");
    bool is_in_temporary_folder = false;
    while (file.size) {
        struct slice part = slice_split(&file, "/");
        bool is_temporary = is_in_temporary_folder || slice_find(part, "tmp") ||
                            slice_find(part, "temp.") || slice_find(part, ".temp");
        is_in_temporary_folder =
            slice_is(part, "tmp") || slice_is(part, "temp") || slice_is(part, "shm");
        if (has_pids && is_all_digits(part))
            buffer_add_char(out, 'N');
        else if (slice_starts(part, "isolate-0x") && slice_ends(part, "-v8.log"))
            buffer_add(out, SLICE("isolate-N-v8.log"));
        else if (is_temporary)
            add_temporary_part(out, part);
        else
            buffer_add(out, part);
        if (file.size)
            buffer_add_char(out, '/');
    }
}

void denoise_peer(struct buffer *out, struct slice peer)
{
    enum {
        FIRST_EPHEMERAL_PORT = 32768
    };
    const char *colon = slice_find_last_char(peer, ':');
    struct slice digits = colon ? slice_between(colon + 1, slice_end(peer)) : SLICE("");
    uint64_t port;
    if (slice_find_char(peer, '/')) {
        denoise_file(out, peer, SLICE(""));
    } else if (take_decimal(&digits, &port) && !digits.size && port >= FIRST_EPHEMERAL_PORT) {
        buffer_set(out, slice_between(peer.data, colon + 1));
        buffer_add_char(out, 'N');
    } else {
        buffer_set(out, peer);
    }
}
