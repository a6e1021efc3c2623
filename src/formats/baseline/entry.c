#include "formats/baseline/entry.h"

#include "util/number.h"

static void start_entry(struct baseline_entry *entry)
{
    const struct slice none = SLICE("");
    *entry = (struct baseline_entry){none, none, none, none, none, none, none, UNKNOWN_ID, {0}};
}

static struct slice *text_member(struct baseline_entry *entry, struct slice name)
{
    const struct {
        struct slice name;
        struct slice *text;
    } members[] = {{SLICE("syscall"), &entry->syscall}, {SLICE("comm"), &entry->comm},
                   {SLICE("file"), &entry->file},       {SLICE("stack"), &entry->stack},
                   {SLICE("event"), &entry->event},     {SLICE("source_file"), &entry->source_file},
                   {SLICE("peer"), &entry->peer}};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (slice_equals(name, members[i].name))
            return members[i].text;
    return NULL;
}

/* False if no number has that name. */
static bool set_number(struct baseline_entry *entry, struct slice name, uint64_t number)
{
    for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++) {
        if (weight_table[weight].member && slice_is(name, weight_table[weight].member)) {
            entry->sum.weights[weight] = number;
            entry->sum.given |= 1U << weight;
            return true;
        }
    }
    if (slice_is(name, "pid"))
        entry->pid = (int32_t)number;
    return slice_is(name, "pid");
}

static bool take_quoted(struct slice *line, struct slice *text)
{
    const char *end = slice_drop_prefix(line, "\"") ? slice_find_char(*line, '"') : NULL;
    if (!end)
        return false;
    *text = slice_between(line->data, end);
    *line = slice_after(*line, text->size + 1);
    return true;
}

bool entry_from_plain_line(struct slice line, struct baseline_entry *entry)
{
    start_entry(entry);
    if (slice_find_char(line, '\\') || !slice_drop_prefix(&line, "{"))
        return false;
    do {
        struct slice name;
        uint64_t number;
        if (!take_quoted(&line, &name) || !slice_drop_prefix(&line, ": "))
            return false;
        struct slice *text = slice_starts(line, "\"") ? text_member(entry, name) : NULL;
        if (text ? !take_quoted(&line, text)
                 : !(take_decimal(&line, &number) && number <= SUM_LIMIT &&
                     set_number(entry, name, number)))
            return false;
    } while (slice_drop_prefix(&line, ", "));
    return slice_is(line, "}");
}

bool entry_from_json(json_t *object, struct baseline_entry *entry)
{
    start_entry(entry);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct slice name = slice_of(json_object_iter_key(at));
        json_t *value = json_object_iter_value(at);
        struct slice *text = text_member(entry, name);
        if (text && !json_is_string(value))
            return false;
        uint64_t number = 0;
        bool is_count = json_count(value, &number);
        if (text)
            *text = json_text(value);
        else if (set_number(entry, name, number) && !is_count)
            return false;
        if (slice_is(name, "retry") && json_is_true(value))
            entry->sum.is_retry = true;
    }
    return json_is_object(object);
}
