#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/collapse.h"
#include "cli/message.h"
#include "util/memory.h"

/* These never name an input, so that a script that works today keeps its meaning. */
static const char *const reserved_commands[] = {"record", "report", "flame", "diff", "export"};

int main(int argc, char **argv)
{
    /* A closed pipe and a file size limit then show as write errors, after which we can tidy up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    static char output_buffer[64 << 10];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);

    const char *command = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COUNT_OF(reserved_commands); i++) {
        if (strcmp(command, reserved_commands[i]) == 0) {
            print_message("error", "this version has no '%s' command; write ./%s for a file",
                          command, command);
            return STATUS_FAILED;
        }
    }
    int skipped = strcmp(command, "collapse") == 0;
    return (int)run_collapse(argc - skipped, argv + skipped);
}
