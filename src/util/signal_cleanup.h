/* Removes unfinished files when a signal, or a lack of memory, ends the program. */
#ifndef UTIL_SIGNAL_CLEANUP_H
#define UTIL_SIGNAL_CLEANUP_H

/* The path is borrowed until keep_on_signal, which ignores a path that it does not have. */
void remove_on_signal(const char *path);
void keep_on_signal(const char *path);

/* Removes them now. */
void remove_drafts(void);

#endif
