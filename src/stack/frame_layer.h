/* Tells an application's frames from those of the code that it runs on, by binary and by name. */
#ifndef STACK_FRAME_LAYER_H
#define STACK_FRAME_LAYER_H

#include "model/store.h"

#define PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

enum frame_layer {
    LAYER_SYSTEM,  /* The kernel, libc, and what is in no known binary. */
    LAYER_RUNTIME, /* A language's own library, interpreter or virtual machine. */
    LAYER_APPLICATION,
};

/* `name` is the frame's as it is shown, or one of the parts of that. */
enum frame_layer layer_of_frame(const struct store *store, const struct frame *frame,
                                struct slice name);

#endif
