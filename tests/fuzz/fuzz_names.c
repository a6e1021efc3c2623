/* All that takes a name apart: of a function, a thread or a file. */
#include "harness.h"
#include "process/path.h"
#include "stack/demangle.h"
#include "stack/denoise.h"
#include "stack/frame_layer.h"
#include "stack/frame_name.h"
#include "util/utf8.h"

static void name_frames(struct slice symbol, struct slice binary, struct buffer *out)
{
    struct store store;
    store_init(&store);
    struct frame_namer namer;
    frame_namer_init(&namer, &store, (struct naming){.mark_jit = true, .show_addresses = true});
    for (uint32_t is_jit = 0; is_jit <= 1; is_jit++) {
        struct frame frame = {.symbol = store_add_string(&store, symbol),
                              .binary = store_add_string(&store, binary),
                              .flags = is_jit * FRAME_JIT};
        struct slice name = frame_name(&namer, store_add_frame(&store, frame));
        REQUIRE(!slice_find_char(name, '\n') && (is_jit || !slice_find_char(name, ';')));
        layer_of_frame(&store, &frame, name, NULL);
        denoise_frame(out, name, is_jit ? NOISE_OF_RUNS : NOISE_OF_BUILDS);
    }
    frame_namer_deinit(&namer);
    store_deinit(&store);
}

/* The first line is the name, and the rest its binary or folder. */
void fuzz(struct slice input)
{
    struct slice name = slice_split(&input, "\n");
    struct buffer out = {0};
    demangle(name, DEMANGLE_WITH_PARAMETERS, &out);
    REQUIRE(out.size <= MAX_DEMANGLED_SIZE + name.size);
    name_frames(name, input, &out);
    denoise_libc_function(&out, name);
    denoise_comm(&out, name, input.size % 2);
    denoise_file(&out, name, input);
    join_path(input, name, &out);
    out.size = 0;
    add_harmless(&out, name);
    REQUIRE(!slice_has_controls(buffer_slice(&out)));
    buffer_deinit(&out);
}
