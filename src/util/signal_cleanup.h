/* Removes unfinished files when a signal ends the program. */
#ifndef UTIL_SIGNAL_CLEANUP_H
#define UTIL_SIGNAL_CLEANUP_H

/* The path is borrowed until litter_forget, which ignores one that it does not have. */
void litter_add(const char *path);
void litter_forget(const char *path);

#endif
