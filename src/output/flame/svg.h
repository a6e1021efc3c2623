/* A flame graph as a picture with tooltips and no script. */
#ifndef OUTPUT_FLAME_SVG_H
#define OUTPUT_FLAME_SVG_H

#include "output/flame/flame.h"

void write_flame_svg(const struct flame *flame, FILE *file);

#endif
