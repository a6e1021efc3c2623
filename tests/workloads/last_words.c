/* Writes 1, 20 and 300 bytes while a thread and the program end, after their own functions have. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

static const char bytes[300];
static pthread_key_t key;

SITE at_threads_end(void *value)
{
    (void)value;
    require(write(STDOUT_FILENO, bytes, 1) == 1);
}

SITE at_programs_end(void)
{
    require(write(STDOUT_FILENO, bytes, 20) == 20);
}

static void *set_key(void *value)
{
    pthread_setspecific(key, value);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    require(pthread_key_create(&key, at_threads_end) == 0 && atexit(at_programs_end) == 0);
    require(pthread_create(&thread, NULL, set_key, &key) == 0 && pthread_join(thread, NULL) == 0);
    /* These stay in the stream's buffer until exit. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    return fwrite(bytes, sizeof bytes, 1, stdout) != 1;
}
