/* A borrowed run of bytes. It may hold any byte and is not NUL-terminated. */
#ifndef UTIL_SLICE_H
#define UTIL_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *data; /* Never NULL when handed to the functions below. */
    size_t size;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static inline const char *slice_end(struct slice text)
{
    return text.data + text.size;
}

/* What follows the first `count` bytes, which must exist. */
static inline struct slice slice_after(struct slice text, size_t count)
{
    return (struct slice){text.data + count, text.size - count};
}

/* At most the first `count` bytes. */
static inline struct slice slice_first(struct slice text, size_t count)
{
    return (struct slice){text.data, count < text.size ? count : text.size};
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* For keys of a few 32-bit words, on which a call of memcmp costs more than comparing them. */
static inline bool words_equal(const void *a, const void *b, size_t size)
{
    size_t at = 0;
    for (uint64_t x, y; at + sizeof x <= size; at += sizeof x) {
        memcpy(&x, (const char *)a + at, sizeof x);
        memcpy(&y, (const char *)b + at, sizeof y);
        if (x != y)
            return false;
    }
    return at == size || memcmp((const char *)a + at, (const char *)b + at, sizeof(uint32_t)) == 0;
}

static inline bool slice_is(struct slice text, const char *expected)
{
    return slice_equals(text, slice_of(expected));
}

static inline bool slice_starts(struct slice text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static inline bool slice_ends(struct slice text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && memcmp(slice_end(text) - size, suffix, size) == 0;
}

/* Whether `test`, such as slice_is or slice_starts, holds for any of an array of words. */
#define SLICE_ANY(test, text, words) slice_any(test, text, words, sizeof(words) / sizeof *(words))
static inline bool slice_any(bool (*test)(struct slice, const char *), struct slice text,
                             const char *const *words, size_t count)
{
    while (count && !test(text, words[count - 1]))
        count--;
    return count > 0;
}

/* Removes `prefix` if it is there, and says whether it was. */
static inline bool slice_drop_prefix(struct slice *text, const char *prefix)
{
    if (!slice_starts(*text, prefix))
        return false;
    *text = slice_after(*text, strlen(prefix));
    return true;
}

static inline bool slice_drop_suffix(struct slice *text, const char *suffix)
{
    if (!slice_ends(*text, suffix))
        return false;
    text->size -= strlen(suffix);
    return true;
}

/* The searches return NULL when there is no match. */
const char *slice_find_slice(struct slice text, struct slice needle);

static inline const char *slice_find(struct slice text, const char *needle)
{
    return slice_find_slice(text, slice_of(needle));
}

static inline const char *slice_find_char(struct slice text, char c)
{
    return memchr(text.data, c, text.size);
}

static inline const char *slice_find_last_char(struct slice text, char c)
{
    return memrchr(text.data, c, text.size);
}

static inline const char *slice_find_last(struct slice text, const char *needle)
{
    for (; text.size; text.size--)
        if (slice_ends(text, needle))
            return slice_end(text) - strlen(needle);
    return NULL;
}

/* Takes what precedes `separator` (or everything) out of `text`, and drops the separator. */
static inline struct slice slice_split(struct slice *text, const char *separator)
{
    const char *found = slice_find(*text, separator);
    struct slice head = found ? slice_between(text->data, found) : *text;
    *text = slice_after(*text, head.size + (found ? strlen(separator) : 0));
    return head;
}

/* White space within a line. */
static inline bool slice_has_controls(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ')
            return true;
    return false;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline struct slice slice_trim_start(struct slice text)
{
    while (text.size && is_blank(text.data[0]))
        text = slice_after(text, 1);
    return text;
}

static inline struct slice slice_trim_end(struct slice text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline struct slice slice_trim(struct slice text)
{
    return slice_trim_start(slice_trim_end(text));
}

static inline struct slice slice_basename(struct slice path)
{
    const char *slash = slice_find_last_char(path, '/');
    return slash ? slice_between(slash + 1, slice_end(path)) : path;
}

/* Bytewise order, as memcmp gives it; a prefix comes first. */
static inline int slice_compare(struct slice a, struct slice b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

#endif
