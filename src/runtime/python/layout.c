#include "runtime/python/layout.h"

#include "util/memory.h"

/* For 64-bit release builds. tests/e2e/test_python.py checks each row against its headers. */
/* clang-format off */
static const struct python_layout layouts[] = {
    /*           key   thread     cframe   frame                     code                                        object */
    { 9, false,  584, {176, 24}, {0,  0}, {24, 32, 104,  0,  0, 108}, {40, {112, 104, 120},   0,   0,   0, 128}, { 8, 16, 32, 2, 48, 72}},
    {10, false,  584, {176, 24}, {0,  0}, {24, 32,  96,  0,  0, 100}, {40, {112, 104, 120},   0,   0,   0, 128}, { 8, 16, 32, 2, 48, 72}},
    {11, false,  592, {152, 56}, {8, 16}, {48, 32,  56, 69,  0,  70}, {72, {128, 112, 136},   0, 168,   0, 184}, { 8, 16, 32, 2, 48, 72}},
    {12, false, 1544, {136, 56}, {0,  8}, { 8,  0,  56, 70,  0,  71}, {68, {128, 112, 136},  92, 176,   0, 192}, { 8, 16, 32, 2, 40, 56}},
    {13, false, 2160, {152, 72}, {0,  0}, { 8,  0,  56, 70,  0,  71}, {68, {128, 112, 136},  92, 184,   0, 200}, { 8, 16, 32, 2, 40, 56}},
    {13, true,  2160, {152, 72}, {0,  0}, { 8,  0,  56, 70,  0,  71}, {84, {144, 128, 152}, 108, 200,   0, 216}, {24, 32, 48, 2, 56, 72}},
    {14, false, 2336, {152, 72}, {0,  0}, { 8,  0,  56, 74,  0,  75}, {68, {128, 112, 136},  92, 192,   0, 208}, { 8, 16, 32, 2, 40, 56}},
    {14, true,  2336, {152, 72}, {0,  0}, { 8,  0,  56, 78, 72,  79}, {84, {144, 128, 152}, 108, 208, 224, 232}, {24, 32, 48, 8, 56, 72}},
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned minor, bool is_free_threaded)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
            return &layouts[i];
    return NULL;
}
