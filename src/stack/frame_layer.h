/* Tells an application's frames from those of the code that it runs on, by binary and by name. */
#ifndef STACK_FRAME_LAYER_H
#define STACK_FRAME_LAYER_H

#include "model/store.h"
#include "util/error.h"

#define PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

enum frame_layer {
    LAYER_SYSTEM,  /* The kernel, libc, and what is in no known binary. */
    LAYER_RUNTIME, /* A language's own library, interpreter or virtual machine. */
    LAYER_LIBRARY, /* An installed package, or a shared library of the system. */
    LAYER_APPLICATION,
};

/* The user's word on what is the application: a list of regular expressions. NULL is empty. */
struct app_pattern;
bool app_pattern_add(struct app_pattern **list, const char *regex, struct error *error);
void app_pattern_destroy(struct app_pattern *list);

/* `name` is the frame's as it is shown, or one of the parts of that. `app` may be NULL. */
enum frame_layer layer_of_frame(const struct store *store, const struct frame *frame,
                                struct slice name, const struct app_pattern *app);

/* Whether it stands for code of Python, Java or JavaScript that has no name. */
bool hides_script(const struct store *store, const struct frame *frame);

#endif
