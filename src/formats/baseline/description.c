#include "formats/baseline/description.h"

#include <stdlib.h>

#include "formats/stored_health.h"

/* Returns the name of a member that is of the wrong type, or NULL. */
static const char *read_health(const json_t *object, struct health *health)
{
    for (const struct health_field *field = health_fields;
         field < health_fields + health_field_count; field++) {
        const json_t *value = json_object_get(object, field->name);
        uint64_t count = json_is_true(value);
        if (value && !json_is_boolean(value) &&
            !(field->kind == HEALTH_PERCENT ? json_is_number(value) : json_count(value, &count)))
            return field->name;
        add_to_health(health, field, (int64_t)count, json_number_value(value));
    }
    return object && !json_is_object(object) ? "health" : NULL;
}

static bool read_exit_statuses(const json_t *list, struct health *health)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        uint64_t status;
        if (!json_count(json_array_get(list, i), &status) || status > UINT8_MAX)
            return false;
        health->exit_statuses[status] = true;
    }
    return !list || json_is_array(list);
}

bool read_description(const json_t *root, const struct reading *reading, struct error *error)
{
    const char *wrong = read_health(json_object_get(root, "health"), reading->health);
    if (!read_exit_statuses(json_object_get(root, "exit_statuses"), reading->health))
        wrong = "exit_statuses";
    if (wrong)
        return fail(error, "%s: the member '%s' is of the wrong type", reading->name, wrong);

    json_t *problems = json_object_get(root, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++) {
        json_t *problem = json_array_get(problems, i);
        add_stored_problem(reading->health, json_text(json_object_get(problem, "kind")),
                           json_text(json_object_get(problem, "message")));
    }
    char *selection = json_dumps(json_object_get(root, "selection"), JSON_ENCODE_ANY);
    if (selection)
        reading->sink.describe(reading->sink.context, SLICE(FACT_SELECTION), slice_of(selection));
    free(selection);
    reading->health->baseline_inputs++;
    return true;
}
