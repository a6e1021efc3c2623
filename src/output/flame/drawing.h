/* The two forms of a flame graph. */
#ifndef OUTPUT_FLAME_DRAWING_H
#define OUTPUT_FLAME_DRAWING_H

#include "analysis/site.h"
#include "output/flame/flame.h"

/* A picture with tooltips and no script. */
void write_flame_svg(const struct flame *flame, FILE *file);
/* A page that loads nothing. The summary needs a `timeline` and `symptoms`. */
void write_flame_html(const struct flame *flame, struct sites *sites, FILE *file);

#endif
