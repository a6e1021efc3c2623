/* Writes from a frame that claims to be its own caller. Build it with frame pointers. */
#include <unistd.h>

#include "ledger.h"

SITE in_a_circle(void)
{
    void **frame = __builtin_frame_address(0);
    frame[0] = frame;
    _exit(write(STDOUT_FILENO, "a", 1) != 1);
}

int main(void)
{
    in_a_circle();
}
