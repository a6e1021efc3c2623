/* A flame graph as one page that loads nothing. Its script and styles are in page/. */
#ifndef OUTPUT_FLAME_HTML_H
#define OUTPUT_FLAME_HTML_H

#include "analysis/site.h"
#include "output/flame/flame.h"

/* The summary must have had a `timeline`; and `symptoms` too, unless `sites` is NULL. */
void write_flame_html(const struct flame *flame, struct sites *sites, FILE *file);

#endif
