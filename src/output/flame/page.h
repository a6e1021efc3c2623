/*
 * What a page has beside its graph: the weights on offer, cards that point at stacks, and labels
 * by which a search finds rows. page/profile.js describes the JSON of each.
 */
#ifndef OUTPUT_FLAME_PAGE_H
#define OUTPUT_FLAME_PAGE_H

#include "output/flame/flame.h"
#include "util/json.h"

struct page_weight {
    enum weight weight;
    enum family family; /* It weighs only the rows that have this one. */
};

/* It points at the rows of a finding or of a change. */
struct card {
    const char *kind;
    json_t *lines;
    size_t weight;      /* An index, as page_find_weight gives it. */
    struct buffer rows; /* Of uint32_t */
    json_t *own;
};

struct page {
    const struct flame *flame;
    struct page_weight weights[FAMILY_COUNT * WEIGHT_COUNT];
    json_t *weight_list;
    size_t first_weight; /* The index of the one that it opens with. */
    struct card *cards;
    size_t card_count, card_capacity;
    struct slice footnote;

    struct table labels;          /* A text -> the number of the last row that had it, plus 1 */
    struct buffer labels_of_rows; /* Page numbers: a row's labels, each plus 1, and then a 0. */
    uint32_t labelled_rows;
};

/* Borrows the flame, whose summary needs a `timeline`. */
void page_init(struct page *page, const struct flame *flame);
void page_deinit(struct page *page);

/* `name` goes on its button and into the address. Returns its JSON, which the page owns. */
json_t *page_add_weight(struct page *page, struct page_weight weight, const char *name);

/* The first index of that weight; the count of all, if it is not on offer. */
size_t page_find_weight(const struct page *page, struct page_weight wanted);

/* Takes over all that the card has. */
void page_add_card(struct page *page, struct card card);

/*
 * Five bits to a character, the lowest first, from '_' if more follow and else from '?'. That is
 * half the size of JSON, which is what a large page spends its opening on, and has no '<'.
 */
void add_page_number(struct buffer *out, uint64_t number);

/* Give each row's labels in turn, and then end it. Empty and repeated ones are left out. */
void page_add_label(struct page *page, struct slice text);
void page_end_row(struct page *page);

/* As one file, which loads nothing. */
void write_page(const struct page *page, FILE *file);

#endif
