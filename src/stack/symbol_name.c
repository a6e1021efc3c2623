#include "stack/symbol_name.h"

#include "util/number.h"

static struct slice without_qualifiers(struct slice name)
{
    static const char *const qualifiers[] = {
        " const", " volatile", " &&", " &", " noexcept", " restrict", " transaction_safe"};
    const char *clone = slice_ends(name, "]") ? slice_find(name, " [clone ") : NULL;
    if (clone)
        name = slice_between(name.data, clone);
    for (size_t before = 0; before != name.size;) {
        before = name.size;
        for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
            slice_drop_suffix(&name, qualifiers[i]);
    }
    return name;
}

static bool ends_in_operator_keyword(struct slice name)
{
    return slice_drop_suffix(&name, "operator") &&
           (name.size == 0 || !is_word(name.data[name.size - 1]));
}

/* The size of `name` without its final parameter list, or its whole size if it has none. */
static size_t size_without_parameters(struct slice name)
{
    struct slice bare = without_qualifiers(name);
    if (!slice_ends(bare, ")"))
        return name.size;

    size_t open = bare.size;
    size_t depth = 0;
    do {
        open--;
        depth += bare.data[open] == ')';
        depth -= bare.data[open] == '(';
    } while (depth && open);

    struct slice before = slice_first(bare, open);
    bool is_call_operator = bare.size - open == 2 && ends_in_operator_keyword(before);
    if (open == 0 || is_call_operator || slice_ends(before, " ") || slice_ends(before, "::") ||
        slice_ends(before, "."))
        return name.size;
    return open;
}

void drop_parameter_list(struct buffer *name)
{
    struct slice whole = buffer_slice(name);
    if (!slice_find_char(whole, ')'))
        return;
    const char *version = slice_find_char(whole, '@');
    size_t end = version ? (size_t)(version - whole.data) : whole.size;
    size_t kept = size_without_parameters(slice_first(whole, end));
    if (kept == end)
        return;
    memmove(name->data + kept, name->data + end, whole.size - end);
    name->size -= end - kept;
}

static struct slice before_signature(struct slice method)
{
    return slice_split(&method, "(");
}

/* The JVM's own perf map has lines such as "int java.lang.String.indexOf(int)". */
static bool is_jvm_declaration(struct slice symbol)
{
    struct slice name = before_signature(symbol);
    struct slice type = slice_split(&name, " ");
    return slice_ends(symbol, ")") && !slice_find_char(type, ':') && slice_find_char(name, '.') &&
           !slice_find_char(name, ' ');
}

bool is_java_symbol(struct slice symbol)
{
    struct slice name = before_signature(symbol);
    const char *colon = slice_find_char(name, ':');
    const char *semicolon = slice_find_char(name, ';');
    if (slice_starts(name, "L") && semicolon && (!colon || semicolon < colon))
        return true;
    if (colon && slice_starts(slice_between(colon, slice_end(name)), "::"))
        return !slice_starts(name, "py::") && !slice_find_char(name, ' ');
    return is_jvm_declaration(symbol);
}

struct slice java_method_name(struct slice method)
{
    struct slice name = before_signature(method);
    if (is_jvm_declaration(method))
        slice_split(&name, " ");
    /* As in other collapsers, a class outside any package keeps its L. */
    else if (slice_find_char(name, '/') && slice_find_char(name, ';'))
        slice_drop_prefix(&name, "L");
    return name;
}

static void add_replacing(struct buffer *out, struct slice text, const char *from, const char *to)
{
    char *copy = buffer_room(out, text.size);
    out->size += text.size;
    for (size_t i = 0; i < text.size; i++) {
        char c = copy[i] = text.data[i];
        if ((uint8_t)c > ' ' && c != ';')
            continue;
        const char *found = c ? strchr(from, c) : NULL;
        if (found)
            copy[i] = to[found - from];
    }
}

void add_folded_name(struct buffer *out, struct slice name)
{
    add_replacing(out, name, ";\n\r", ":  ");
}

void add_folded_comm(struct buffer *out, struct slice comm)
{
    /* In perf's text, blanks after a name cannot be told from padding. All inputs must agree. */
    comm = slice_trim_end(comm);
    add_replacing(out, comm.size ? comm : SLICE("[unnamed]"), "; \t\n\r\v\f", ":______");
}
