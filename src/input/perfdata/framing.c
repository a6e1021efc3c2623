#include "input/perfdata/framing.h"

#include <stdlib.h>

#include "input/perfdata/description.h"
#include "input/perfdata/scan_ahead.h"

enum {
    MAX_TRACING_DATA_SIZE = 64 << 20,
    PROGRESS_STEP = 16 << 20,
    LONGEST_RECORD = UINT16_MAX,
    LARGE_ROUND = 8 << 20,
};

void framing_init(struct framing *framing, struct decoder *decoder, struct blocks *blocks)
{
    *framing = (struct framing){.blocks = blocks};
    ordering_init(&framing->ordering, decoder, blocks);
}

void framing_deinit(struct framing *framing)
{
    if (framing->inner.block)
        blocks_release(framing->blocks, framing->inner.block);
    zstd_decoder_destroy(framing->zstd);
    buffer_deinit(&framing->tracing_data);
}

static void report(const struct framing *framing, const struct record_source *source,
                   const char *cause)
{
    report_record_problem(framing->ordering.decoder->reading, source->block, source->position,
                          cause);
}

static void give_up(const struct framing *framing, struct record_source *source, const char *cause)
{
    report(framing, source, cause);
    source->is_broken = true;
}

/* Leaves room for more bytes in the source's block, moving a partial record to a new one. */
static void make_room(struct framing *framing, struct record_source *source)
{
    struct block *full = source->block;
    if (HEAP_BLOCK_SIZE - full->size > LONGEST_RECORD)
        return;
    struct block *fresh = blocks_allocate(framing->blocks);
    fresh->size = full->size - source->position;
    fresh->offset = full->is_decompressed ? framing->outer.block->offset + framing->outer.position
                                          : full->offset + source->position;
    fresh->is_decompressed = full->is_decompressed;
    memcpy(fresh->data, full->data + source->position, fresh->size);

    blocks_seal(framing->blocks, full);
    blocks_release(framing->blocks, full);
    source->block = fresh;
    source->position = 0;
}

static void take_trailing(struct framing *framing, struct record_source *source, struct slice bytes)
{
    bytes = slice_first(bytes, source->trailing < SIZE_MAX ? (size_t)source->trailing : SIZE_MAX);
    source->trailing -= bytes.size;
    if (source->trailing_is_tracing_data) {
        buffer_add(&framing->tracing_data, bytes);
        if (!source->trailing && !read_feature(framing->ordering.decoder, FEATURE_TRACING_DATA,
                                               buffer_slice(&framing->tracing_data)))
            report(framing, source, "the tracepoints' formats are damaged");
    }
    source->position += bytes.size;
}

static void take_record(struct framing *framing, struct record_source *source,
                        const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    if (record->type < RECORD_ATTR) {
        ordering_add(&framing->ordering, source->block, source->position, record);
    } else if (record->type == RECORD_FINISHED_ROUND) {
        ordering_end_round(&framing->ordering);
    } else if (record->type == RECORD_TRACING_DATA) {
        source->trailing = bytes_u32(&in);
        source->trailing_is_tracing_data = source->trailing <= MAX_TRACING_DATA_SIZE;
        framing->tracing_data.size = 0;
    } else if (record->type == RECORD_AUXTRACE) {
        source->trailing = bytes_u64(&in);
        source->trailing_is_tracing_data = false;
    } else if (!read_describing_record(framing->ordering.decoder, record)) {
        report(framing, source, "a record that describes the recording is damaged");
    }
}

/* Finds the next whole record before `end`, and leaves the position at its start. */
static bool find_record(struct framing *framing, struct record_source *source, size_t end,
                        struct record *record)
{
    struct slice rest = slice_after(slice_first(block_bytes(source->block), end), source->position);
    if (source->trailing) {
        take_trailing(framing, source, rest);
        rest = slice_between(source->block->data + source->position, slice_end(rest));
    }
    if (source->is_broken || rest.size < RECORD_HEADER_SIZE)
        return false;

    bool is_whole = record_parse(rest, record);
    if (record->size < RECORD_HEADER_SIZE || record->type == 0 ||
        record->type >= RECORD_TYPE_LIMIT) {
        give_up(framing, source,
                "this is not a record; the file is damaged, and the rest is left out");
        return false;
    }
    if (!is_whole)
        return false;

    prefetch_headers(&source->guesses, rest, record->size);
    blocks_touch(framing->blocks, source->block, source->position, record->size);
    return true;
}

static void take_compressed(struct framing *framing, const struct record *record)
{
    struct record_source *inner = &framing->inner;
    if (!framing->zstd) {
        framing->zstd = zstd_decoder_create();
        inner->block = blocks_allocate(framing->blocks);
        inner->block->is_decompressed = true;
        inner->block->offset = framing->outer.block->offset + framing->outer.position;
    }
    struct byte_cursor in = bytes_of(record->body);
    struct slice input =
        record->type == RECORD_COMPRESSED ? in.rest : bytes_take(&in, bytes_u64(&in));

    for (bool may_have_more = true; may_have_more && !inner->is_broken;) {
        make_room(framing, inner);
        struct block *block = inner->block;
        struct zstd_step step = zstd_decode(framing->zstd, &input, block->data + block->size,
                                            HEAP_BLOCK_SIZE - block->size);
        block->size += step.size;
        framing->inflated_size += step.size;
        may_have_more = input.size || block->size == HEAP_BLOCK_SIZE;
        for (struct record found; find_record(framing, inner, block->size, &found);
             inner->position += found.size)
            take_record(framing, inner, &found);
        if (step.problem || in.overrun) {
            report(framing, &framing->outer,
                   "the compressed data is damaged, and the rest of it is left out");
            inner->is_broken = true;
        } else if (is_decompression_bomb(framing->outer.block->offset + framing->outer.position +
                                             record->size,
                                         framing->inflated_size)) {
            report(framing, &framing->outer,
                   "the compressed data expands over 4,096 times, and the rest of it is left out");
            inner->is_broken = true;
        }
    }
}

/* The position is at the end of a round. Returns the size of the one before, which is now due. */
static size_t note_round(struct framing *framing)
{
    size_t due = framing->round_size;
    framing->round_size = framing->outer.position - framing->round_start;
    framing->round_start = framing->outer.position;
    return due;
}

/* Moves the position past any records that a second thread has found meanwhile. */
static void end_outer_round(struct framing *framing)
{
    struct ordering *ordering = &framing->ordering;
    struct record_source *outer = &framing->outer;
    size_t due = note_round(framing);
    if (outer->position >= framing->scan_end || due < LARGE_ROUND) {
        ordering_end_round(ordering);
        return;
    }

    struct scan_ahead scan;
    scan_ahead_start(&scan, slice_first(block_bytes(outer->block), framing->scan_end),
                     outer->position, due, &ordering->decoder->events);
    ordering_end_round(ordering);
    scan_ahead_finish(&scan);
    for (const struct record_summary *each = scan.records; scan.count--; each++) {
        size_t start = outer->position;
        outer->position += each->size;
        if (each->type == RECORD_FINISHED_ROUND) {
            note_round(framing);
            ordering_end_round(ordering);
        } else {
            ordering_add_summary(ordering, outer->block, start, *each);
        }
    }
    free(scan.records);
}

static void take_outer_records(struct framing *framing, size_t end)
{
    struct record_source *outer = &framing->outer;
    for (struct record record;
         outer->position <= end && find_record(framing, outer, end, &record);) {
        if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_SIZED)
            take_compressed(framing, &record);
        else if (record.type != RECORD_FINISHED_ROUND)
            take_record(framing, outer, &record);
        outer->position += record.size;
        if (record.type == RECORD_FINISHED_ROUND)
            end_outer_round(framing);
    }
}

static bool ends_inside_record(const struct record_source *source, size_t end)
{
    return !source->is_broken && (source->position < end || source->trailing);
}

static void finish(struct framing *framing, size_t end, bool is_complete)
{
    const struct record_source *inner = &framing->inner;
    bool is_cut =
        ends_inside_record(&framing->outer, end) || (!framing->outer.is_broken && inner->block &&
                                                     ends_inside_record(inner, inner->block->size));
    if (is_cut && is_complete)
        report(framing, &framing->outer, "the recording is cut in the middle of a record");
    ordering_finish(&framing->ordering);
}

void framing_read_mapped(struct framing *framing, struct block *file, size_t start, size_t end,
                         bool is_complete)
{
    const struct progress *progress = &framing->ordering.decoder->reading->progress;
    framing->outer = (struct record_source){.block = file, .position = start};
    framing->scan_end = framing->ordering.decoder->reading->threads > 1 ? end : 0;
    for (size_t step_end = start; step_end < end && !framing->outer.is_broken;) {
        step_end = end - step_end > PROGRESS_STEP ? step_end + PROGRESS_STEP : end;
        take_outer_records(framing, step_end);
        if (progress->update)
            progress->update(progress->context, step_end, file->size);
    }
    finish(framing, end, is_complete);
}

void framing_read_stream(struct framing *framing, struct stream *stream, uint64_t offset)
{
    struct record_source *outer = &framing->outer;
    outer->block = blocks_allocate(framing->blocks);
    outer->block->offset = offset;
    for (size_t got = 1; got && !outer->is_broken;) {
        make_room(framing, outer);
        struct block *block = outer->block;
        got = stream_read(stream, block->data + block->size, HEAP_BLOCK_SIZE - block->size);
        block->size += got;
        take_outer_records(framing, block->size);
    }
    const char *damage = stream_damage(stream);
    if (damage)
        report(framing, outer, damage);
    finish(framing, outer->block->size, !damage);
    blocks_release(framing->blocks, outer->block);
}
