#include "util/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct human exact_count(uint64_t count)
{
    struct human digits;
    snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    return digits;
}

struct human human_count(uint64_t count)
{
    struct human digits = exact_count(count);
    int size = (int)strlen(digits.text);
    struct human human = {""};
    for (int i = 0, at = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            human.text[at++] = ',';
        human.text[at++] = digits.text[i];
    }
    return human;
}

struct human human_amount(uint64_t count, const char *noun)
{
    struct human human = human_count(count);
    size_t size = strlen(human.text);
    snprintf(human.text + size, sizeof human.text - size, " %s%s", noun, count == 1 ? "" : "s");
    return human;
}

struct human human_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1023.5; unit++)
        amount /= 1024;
    struct human human;
    snprintf(human.text, sizeof human.text, "%.*f %s", unit && amount < 99.95, amount, units[unit]);
    return human;
}

struct human human_time(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double amount = (double)nanoseconds;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        amount /= 1000;
    struct human human;
    snprintf(human.text, sizeof human.text, "%.*f %s", unit && amount < 99.95, amount, units[unit]);
    return human;
}

struct human human_share(uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    bool is_tiny = part && percent < 0.1;
    struct human human;
    snprintf(human.text, sizeof human.text, "%s%.1f%%", is_tiny ? "<" : "",
             is_tiny                          ? 0.1
             : percent > 99.9 && part < whole ? 99.9
                                              : percent);
    return human;
}

struct human human_part(uint64_t part, uint64_t whole, const char *nouns)
{
    struct human share = human_share(part, whole);
    bool is_tiny = share.text[0] == '<';
    struct human human;
    snprintf(human.text, sizeof human.text, "%" PRIu64 " of %" PRIu64 " %s (%s%.8s)", part, whole,
             nouns, is_tiny ? "under " : "", share.text + is_tiny);
    return human;
}
