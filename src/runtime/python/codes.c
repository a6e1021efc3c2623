#include "runtime/python/codes.h"

#include "runtime/python/line_table.h"
#include "util/byte_cursor.h"
#include "util/utf8.h"

struct python_code {
    uint32_t texts[CODE_TEXT_COUNT]; /* Two strings, and an id in `line_tables`. */
    int32_t first_line;
    uint8_t minor;
    uint8_t defined; /* 1 << text */
    bool has_cut_lines;
};

void python_codes_init(struct python_codes *codes, struct unwinder *unwinder)
{
    *codes = (struct python_codes){.unwinder = unwinder};
    table_init(&codes->by_key, sizeof(struct python_code));
    table_init(&codes->line_tables, 0);
    table_init(&codes->frames, sizeof(frame_id));
}

void python_codes_deinit(struct python_codes *codes)
{
    table_deinit(&codes->by_key);
    table_deinit(&codes->line_tables);
    table_deinit(&codes->frames);
    id_set_deinit(&codes->interpreters);
}

static string_id add_python_string(struct store *store, struct slice characters, uint32_t width)
{
    /* Python gives these to the bytes of a file's name that are not UTF-8. */
    enum {
        FIRST_ESCAPE = 0xdc80,
        LAST_ESCAPE = 0xdcff,
    };
    struct buffer text = {0};
    for (struct byte_cursor in = bytes_of(characters); in.rest.size >= width;) {
        uint32_t point = width == 1 ? bytes_u8(&in) : width == 2 ? bytes_u16(&in) : bytes_u32(&in);
        if (point >= FIRST_ESCAPE && point <= LAST_ESCAPE)
            buffer_add_char(&text, (char)point);
        else
            add_code_point(&text, point);
    }
    string_id id = store_add_string(store, buffer_slice(&text));
    buffer_deinit(&text);
    return id;
}

void python_codes_define(struct python_codes *codes, const struct python_layout *layout,
                         uint64_t key, int32_t first_line, enum code_text text, struct slice object)
{
    struct text_extent extent = extent_of_text(layout, object.data, text);
    if (!extent.end || extent.end > object.size)
        return;
    struct slice contents = slice_after(slice_first(object, extent.end), extent.start);
    struct python_code *code = table_at(&codes->by_key, KEY_OF(key));
    code->texts[text] = text == CODE_LINES ? table_intern(&codes->line_tables, contents)
                                           : add_python_string(codes->unwinder->binaries->store,
                                                               contents, extent.width);
    code->has_cut_lines |= text == CODE_LINES && extent.end == MAX_TEXT_SIZE;
    code->first_line = first_line;
    code->minor = layout->minor;
    code->defined |= (uint8_t)(1U << text);
}

bool python_codes_have(const struct python_codes *codes, uint64_t key)
{
    const struct python_code *code = table_get(&codes->by_key, KEY_OF(key));
    return code && code->defined == (1U << CODE_TEXT_COUNT) - 1;
}

/* Every module's own code has the same name, and every package's the same file too. */
static string_id name_of_code(struct store *store, const struct python_code *code)
{
    if (!slice_is(store_string(store, code->texts[CODE_NAME]), "<module>"))
        return code->texts[CODE_NAME];
    struct slice path = store_string(store, code->texts[CODE_FILE]);
    struct slice folder = path;
    slice_drop_suffix(&folder, "/__init__.py");
    struct buffer name = {0};
    buffer_printf(&name, "<module %s>", path.data + folder.size - slice_basename(folder).size);
    string_id id = store_add_string(store, buffer_slice(&name));
    buffer_deinit(&name);
    return id;
}

frame_id python_frame_of(struct python_codes *codes, struct python_entry entry)
{
    frame_id *frame = table_at(&codes->frames, KEY_OF(entry));
    if (*frame == TRUNCATED_FRAME) {
        const struct python_code *code = table_get(&codes->by_key, KEY_OF(entry.code));
        /* The table of 3.9 does not say where it ends, so a part of it could give a wrong line. */
        uint32_t line =
            code->has_cut_lines && code->minor < 10
                ? 0
                : python_line_at(table_key(&codes->line_tables, code->texts[CODE_LINES]),
                                 code->minor, code->first_line, entry.place);
        *frame = raw_script_frame(codes->unwinder->raw,
                                  name_of_code(codes->unwinder->binaries->store, code),
                                  code->texts[CODE_FILE], line);
    }
    return *frame;
}
