#include "input/text/header_memo.h"

#include "util/number.h"

static bool matches(const struct memo_entry *entry, struct slice line, uint64_t *time)
{
    if (line.size < entry->size || (line.size > entry->size && !is_blank(line.data[entry->size])))
        return false;
    struct slice digits = slice_between(line.data + entry->time_start, line.data + entry->time_end);
    return memcmp(line.data, entry->text, entry->time_start) == 0 &&
           memcmp(slice_end(digits), entry->text + entry->time_end,
                  entry->size - entry->time_end) == 0 &&
           take_seconds(&digits, time) && digits.size == 0;
}

bool header_memo_recall(struct header_memo *memo, struct slice line, struct known_header *known)
{
    struct memo_entry *last = &memo->entries[memo->last_match];
    unsigned index = last->successor;
    for (unsigned tried = 0; tried < memo->count; tried++) {
        const struct memo_entry *entry = &memo->entries[index];
        uint64_t time;
        if (matches(entry, line, &time)) {
            *known = entry->known;
            known->header.time = time;
            known->header.payload = slice_after(line, entry->size);
            last->successor = memo->last_match = index;
            return true;
        }
        index = index + 1 < memo->count ? index + 1 : 0;
    }
    return false;
}

void header_memo_add(struct header_memo *memo, struct slice line, const struct known_header *known)
{
    const struct header *header = &known->header;
    size_t size = (size_t)(header->payload.data - line.data);
    /* A header that would fit in a comm is read differently, depending on what follows it. */
    if (header->kind != HEADER_SAMPLE || !header->time_text.size || !header->event.size ||
        size > MEMO_TEXT_SIZE || header->payload.data - header->comm.data <= MAX_COMM_SIZE + 1)
        return;

    unsigned index = memo->next_victim;
    memo->next_victim = (index + 1) % HEADER_MEMO_SIZE;
    if (memo->count <= index)
        memo->count = index + 1;

    struct memo_entry *entry = &memo->entries[index];
    *entry = (struct memo_entry){
        .size = size,
        .time_start = (size_t)(header->time_text.data - line.data),
        .time_end = (size_t)(slice_end(header->time_text) - line.data),
        .known = *known,
        .successor = index,
    };
    memcpy(entry->text, line.data, size);
    entry->known.header.comm = entry->known.header.event = SLICE("");
    entry->known.header.time_text = SLICE("");
}
