#include "record/privileges.h"

#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/file.h"

bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[CAP_TO_INDEX(capability)].effective >> capability % 32 & 1;
}

int kernel_setting(const char *path, int absent)
{
    enum {
        LONGEST_NUMBER = 16
    };
    struct buffer text = {0};
    read_regular_file(path, LONGEST_NUMBER, &text);
    int value = text.size ? (int)strtol(buffer_string(&text), NULL, 10) : absent;
    buffer_deinit(&text);
    return value;
}

bool fail_for_privileges(struct error *error, const char *cause, const char *capabilities,
                         const char *container_options)
{
    if (geteuid() == 0)
        return fail(error, "%s; start the container with %s", cause, container_options);
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '\0';
    return fail(error,
                "%s; run it as root (sudo syscollapse record ...), or give it the capabilities: "
                "sudo setcap %s=ep %s",
                cause, capabilities, program[0] ? program : "syscollapse");
}
