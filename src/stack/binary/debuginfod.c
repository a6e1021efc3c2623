#include "stack/binary/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/file.h"
#include "util/library.h"

#define LIBRARY "libdebuginfod.so.1"

/* Its client chooses among these in the same order. */
static void add_cache_folder(struct buffer *path)
{
    const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
    if (chosen) {
        buffer_printf(path, "%s", chosen);
        return;
    }
    const char *home = getenv("HOME");
    const char *caches = getenv("XDG_CACHE_HOME");
    buffer_printf(path, "%s/.debuginfod_client_cache", home ? home : "");
    if (access(buffer_string(path), F_OK) == 0)
        return;
    path->size = 0;
    if (caches && caches[0])
        buffer_printf(path, "%s/debuginfod_client", caches);
    else
        buffer_printf(path, "%s/.cache/debuginfod_client", home ? home : "");
}

static int open_cached(const struct build_id *id, enum served_file kind)
{
    struct buffer path = {0};
    add_cache_folder(&path);
    buffer_add_char(&path, '/');
    add_build_id(&path, id);
    buffer_printf(&path, "/%s", kind == SERVED_BINARY ? "executable" : "debuginfo");
    int fd = open_regular_file(buffer_string(&path));
    buffer_deinit(&path);
    /* An empty file means that the servers lacked it, at some time. */
    if (fd >= 0 && lseek(fd, 0, SEEK_END) == 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int fetch(struct debuginfod *servers, const struct build_id *id, enum served_file kind,
                 struct health *health)
{
    if (!servers->client && LIBRARY_FUNCTION(LIBRARY, debuginfod_begin))
        servers->client = LIBRARY_FUNCTION(LIBRARY, debuginfod_begin)();
    if (!servers->client) {
        servers->has_failed = true;
        health_add_symbol_problem(health, UNREAD_DEBUG_DATA,
                                  "DEBUGINFOD_URLS is set, but " LIBRARY
                                  " cannot be loaded, so no server was asked");
        return -1;
    }
    int fd = (kind == SERVED_BINARY ? LIBRARY_FUNCTION(LIBRARY, debuginfod_find_executable)
                                    : LIBRARY_FUNCTION(LIBRARY, debuginfod_find_debuginfo))(
        servers->client, id->bytes, (int)id->size, NULL);
    servers->has_failed = fd < 0 && fd != -ENOENT;
    if (servers->has_failed)
        health_add_symbol_problem(
            health, UNREAD_DEBUG_DATA,
            "the servers of DEBUGINFOD_URLS failed (%s), and were not asked again", strerror(-fd));
    return fd < 0 ? -1 : fd;
}

int debuginfod_open(struct debuginfod *servers, const struct build_id *id, enum served_file kind,
                    struct health *health)
{
    if (!id->size)
        return -1;
    int fd = open_cached(id, kind);
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (fd >= 0 || !servers || servers->has_failed || !urls || !slice_trim(slice_of(urls)).size)
        return fd;
    return fetch(servers, id, kind, health);
}

void debuginfod_deinit(struct debuginfod *servers)
{
    if (servers->client)
        LIBRARY_FUNCTION(LIBRARY, debuginfod_end)(servers->client);
}
