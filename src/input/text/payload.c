#include "input/text/payload.h"

#include <fcntl.h>

#include "util/memory.h"
#include "util/number.h"

static struct slice take_name(struct slice *text)
{
    size_t size = 0;
    while (size < text->size && is_word(text->data[size]))
        size++;
    struct slice name = slice_first(*text, size);
    *text = slice_after(*text, size);
    return name;
}

static bool ends_value(struct slice rest)
{
    return rest.size == 0 || rest.data[0] == ',' || is_blank(rest.data[0]);
}

static struct field field_from_text(struct slice name, struct slice value)
{
    struct field field = {.name = name, .text = value, .is_signed = slice_starts(value, "-")};
    field.has_number = take_integer(&value, &field.number) && ends_value(value);
    field.has_text = !field.has_number || value.size || slice_ends(name, "comm");
    return field;
}

/* Where the next "name=" starts, or the end. */
static const char *next_assignment(struct slice text)
{
    for (const char *at = text.data; at < slice_end(text); at++) {
        if (*at != ' ')
            continue;
        struct slice rest = slice_between(at + 1, slice_end(text));
        if (take_name(&rest).size && slice_starts(rest, "="))
            return at + 1;
    }
    return slice_end(text);
}

static void walk_assignments(const struct payload *payload, field_visitor *visit, void *context)
{
    for (struct slice rest = payload->bytes; rest.size;) {
        const char *next = next_assignment(rest);
        struct slice value = slice_trim_end(slice_between(rest.data, next));
        rest = slice_between(next, slice_end(rest));

        struct slice name = take_name(&value);
        if (name.size == 0 || !slice_drop_prefix(&value, "="))
            continue;
        slice_drop_suffix(&value, " ==>");
        slice_drop_suffix(&value, ",");
        struct field field = field_from_text(name, value);
        if (!visit(context, &field))
            return;
    }
}

/* `text` follows an opening quote. Nothing is escaped, so the last quote that can close it does. */
static struct slice take_quoted(struct slice *text, bool may_have_another)
{
    struct slice scope = *text;
    for (struct slice rest = *text; may_have_another && rest.size;) {
        slice_split(&rest, ": ");
        uint64_t pointer;
        if (take_integer(&rest, &pointer) && slice_starts(rest, " \"")) {
            scope = slice_between(text->data, rest.data);
            break;
        }
    }
    const char *quote = slice_find_last_char(scope, '"');
    struct slice quoted = quote ? slice_between(text->data, quote) : scope;
    *text = slice_after(*text, quoted.size + (quote != NULL));
    return quoted;
}

/* openat's flags, as in "O_RDWR|O_CLOEXEC|0x400000". The names that are not listed count as 0. */
static bool parse_open_flags(struct slice text, uint64_t *flags)
{
    static const struct {
        const char *name;
        uint64_t value;
    } known[] = {{"O_WRONLY", O_WRONLY},     {"O_RDWR", O_RDWR},         {"O_CREAT", O_CREAT},
                 {"O_EXCL", O_EXCL},         {"O_TRUNC", O_TRUNC},       {"O_APPEND", O_APPEND},
                 {"O_NONBLOCK", O_NONBLOCK}, {"O_DSYNC", O_DSYNC},       {"O_CLOEXEC", O_CLOEXEC},
                 {"O_TMPFILE", O_TMPFILE},   {"__O_TMPFILE", O_TMPFILE}, {"O_SYNC", O_SYNC},
                 {"__O_SYNC", O_SYNC}};
    if (!slice_starts(text, "O_"))
        return false;
    for (*flags = 0; text.size;) {
        struct slice part = slice_split(&text, "|");
        uint64_t value = 0;
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (slice_is(part, known[i].name))
                value = known[i].value;
        take_integer(&part, &value);
        *flags |= value;
    }
    return true;
}

static bool take_argument(struct slice *text, bool may_have_two_strings, struct field *field)
{
    struct slice name = take_name(text);
    if (name.size == 0 || !slice_drop_prefix(text, ": "))
        return false;

    *field = (struct field){.name = name, .text = slice_first(*text, 0)};
    struct slice rest = *text;
    bool is_octal = slice_starts(rest, "0") && !slice_starts(rest, "0x") && slice_is(name, "mode");
    if (!take_integer(&rest, &field->number) || !ends_value(rest) || is_octal) {
        field->text = slice_split(text, ", ");
        field->has_text = true;
        field->has_number = parse_open_flags(field->text, &field->number);
        return true;
    }

    field->has_number = true;
    if (slice_drop_prefix(&rest, " \"")) {
        field->text = take_quoted(&rest, may_have_two_strings);
        field->has_text = field->is_copy = true;
    } else if (slice_starts(rest, " (")) {
        /* The program's buffer. It can hold anything, so look for its end from behind. */
        const char *closing = slice_find_last(rest, "), ");
        rest = slice_between(closing ? closing + 1 : slice_end(rest), slice_end(rest));
    }
    *text = slice_drop_prefix(&rest, ", ") ? rest : slice_first(rest, 0);
    return true;
}

static void walk_arguments(const struct payload *payload, field_visitor *visit, void *context)
{
    /* A link's target and an attribute's name are copied too. */
    const struct syscall *syscall = payload->format;
    bool may_have_two_strings =
        !syscall || (syscall->family == FAMILY_METADATA &&
                     (syscall_has_source(syscall) || strstr(syscall->name, "symlink") ||
                      strstr(syscall->name, "xattr")));
    struct field field;
    for (struct slice rest = payload->bytes; take_argument(&rest, may_have_two_strings, &field);)
        if (!visit(context, &field))
            return;
}

static void walk_result(const struct payload *payload, field_visitor *visit, void *context)
{
    struct field field = field_from_text(SLICE("ret"), payload->bytes);
    field.is_signed = true;
    visit(context, &field);
}

/* "NR 1 (3, 55d0c0a012a0, b, 0, 0, 0)" at an entry, and "NR 1 = 11" at an exit. */
static int parse_raw_syscall(struct slice text, uint64_t *number, uint64_t values[SYSCALL_MAX_ARGS])
{
    if (!slice_drop_prefix(&text, "NR ") || !take_integer(&text, number))
        return 0;
    if (slice_drop_prefix(&text, " = "))
        return take_integer(&text, &values[0]) && ends_value(text);
    for (int count = 0; count < SYSCALL_MAX_ARGS; count++)
        if (!slice_drop_prefix(&text, count ? ", " : " (") || !take_hex(&text, &values[count]))
            return 0;
    return slice_starts(text, ")") ? SYSCALL_MAX_ARGS : 0;
}

static void walk_raw_syscall(const struct payload *payload, field_visitor *visit, void *context)
{
    uint64_t values[SYSCALL_MAX_ARGS];
    struct field field = {
        .name = SLICE("id"), .text = SLICE(""), .has_number = true, .is_signed = true};
    int count = parse_raw_syscall(payload->bytes, &field.number, values);
    if (!count || !visit(context, &field))
        return;
    field.name = SLICE("ret");
    field.number = values[0];
    if (count > 1)
        field = (struct field){.name = SLICE("args"),
                               .text = SLICE(""),
                               .items = KEY_OF(values),
                               .item_size = sizeof *values};
    visit(context, &field);
}

struct payload text_payload(struct slice text, struct syscall_event role)
{
    struct payload payload = {.bytes = text, .format = role.syscall, .walk = walk_assignments};
    if (text.size == 0)
        payload.walk = NULL;
    else if (role.is_raw)
        payload.walk = walk_raw_syscall;
    else if (role.phase != NOT_A_SYSCALL && text.data[0] != '[')
        payload.walk = role.phase == SYSCALL_ENTRY ? walk_arguments : walk_result;
    return payload;
}

/* Nearly every entry is "name: 0xHEX, name: 0xHEX", and has no need of the general walk. */
static bool decode_plain_entry(struct sample *sample)
{
    struct slice rest = sample->payload.bytes;
    for (int count = 0; count < SYSCALL_MAX_ARGS;) {
        while (rest.size && rest.data[0] > ':')
            rest = slice_after(rest, 1);
        if (!slice_drop_prefix(&rest, ": 0x") || !take_hex(&rest, &sample->args[count++]))
            return false;
        if (rest.size == 0) {
            sample->arg_count = count;
            return true;
        }
        if (!slice_drop_prefix(&rest, ", "))
            return false;
    }
    return false;
}

static bool decode_plain_exit(struct sample *sample)
{
    struct slice rest = sample->payload.bytes;
    sample->arg_count =
        slice_drop_prefix(&rest, "0x") && take_hex(&rest, &sample->args[0]) && rest.size == 0;
    return sample->arg_count;
}

static bool add_argument(void *context, const struct field *field)
{
    struct sample *sample = context;
    if (slice_starts(field->name, "__") || slice_is(field->name, "nr"))
        return true;
    if (!field->has_number)
        return false;
    sample->args[sample->arg_count++] = field->number;
    return sample->arg_count < SYSCALL_MAX_ARGS;
}

bool decode_syscall_args(struct sample *sample, struct syscall_event role)
{
    sample->arg_count = 0;
    sample->syscall = role.syscall;
    if (role.is_raw) {
        uint64_t number;
        sample->arg_count = parse_raw_syscall(sample->payload.bytes, &number, sample->args);
        sample->syscall =
            sample->arg_count ? syscall_numbered(host_syscall_abi(), (int64_t)number) : NULL;
        return false;
    }
    if (!sample->payload.walk)
        return false;
    bool is_plain =
        role.phase == SYSCALL_ENTRY ? decode_plain_entry(sample) : decode_plain_exit(sample);
    if (!is_plain)
        sample->payload.walk(&sample->payload, add_argument, sample);
    if (role.phase == SYSCALL_EXIT && role.syscall && sample->arg_count)
        sample->args[0] = widened_result(sample->args[0]);
    return is_plain;
}
