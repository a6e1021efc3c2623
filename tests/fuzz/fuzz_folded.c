#include "harness.h"

/* The first line makes sure that the rest is taken for folded stacks. */
void fuzz(struct slice input)
{
    struct buffer text = {0};
    buffer_add(&text, SLICE("app;main 1\napp;main;a 1\napp;main;b 1\n"));
    buffer_add(&text, input);
    run_some_command(input.size, file_holding(buffer_slice(&text)), "testdata/unwind");
    buffer_deinit(&text);
}
