#include "output/trino/reply.h"

#include "util/json.h"

enum {
    MAX_VALUES_SIZE = 16 << 20,
    MAX_MESSAGE_SIZE = 400,
};

void reply_deinit(struct reply *reply)
{
    buffer_deinit(&reply->next_uri);
    buffer_deinit(&reply->error_name);
    buffer_deinit(&reply->first_values);
}

static void take_count(struct reply *reply, const json_t *count)
{
    if (json_is_integer(count) && json_integer_value(count) >= 0) {
        reply->has_count = true;
        reply->count = (uint64_t)json_integer_value(count);
    }
}

static void take_rows(struct reply *reply, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *first = json_array_get(json_array_get(rows, i), 0);
        take_count(reply, first);
        if (json_is_string(first) && reply->first_values.size < MAX_VALUES_SIZE) {
            buffer_add(&reply->first_values, json_text(first));
            buffer_add_char(&reply->first_values, '\0');
        }
    }
}

static bool take_page(struct reply *reply, const json_t *page, struct error *error)
{
    const json_t *next = json_object_get(page, "nextUri");
    const json_t *failure = json_object_get(page, "error");
    bool ends = !next || json_is_null(next);
    if (!json_is_string(json_object_get(page, "id")) || !(ends || json_text(next).size))
        return fail(error, "the answer is JSON, but no page of a statement's result");
    buffer_set(&reply->next_uri, json_text(next));
    if (failure && !json_is_null(failure)) {
        struct slice name = json_text(json_object_get(failure, "errorName"));
        struct slice message = json_text(json_object_get(failure, "message"));
        buffer_set(&reply->error_name, name.size ? name : SLICE("FAILED"));
        return fail(error, "%.100s: %.*s", buffer_string(&reply->error_name), MAX_MESSAGE_SIZE,
                    message.data);
    }
    take_rows(reply, json_object_get(page, "data"));
    take_count(reply, json_object_get(page, "updateCount"));
    return true;
}

bool reply_add_page(struct reply *reply, struct slice text, struct error *error)
{
    json_error_t problem;
    json_t *page = json_loadb(text.data, text.size, 0, &problem);
    bool ok = page ? take_page(reply, page, error)
                   : fail(error, "the answer is not JSON: at byte %d, %s", problem.position,
                          problem.text);
    json_decref(page);
    return ok;
}
