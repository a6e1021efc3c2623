#include "output/flame/page.h"

void page_init(struct page *page, const struct flame *flame)
{
    *page = (struct page){flame, .weight_list = json_array(), .footnote = SLICE("")};
    table_init(&page->labels, sizeof(uint32_t));
}

void page_deinit(struct page *page)
{
    json_decref(page->weight_list);
    for (size_t i = 0; i < page->card_count; i++) {
        json_decref(page->cards[i].lines);
        buffer_deinit(&page->cards[i].rows);
        json_decref(page->cards[i].own);
    }
    free(page->cards);
    table_deinit(&page->labels);
    buffer_deinit(&page->labels_of_rows);
}

json_t *page_add_weight(struct page *page, struct page_weight weight, const char *name)
{
    page->weights[json_array_size(page->weight_list)] = weight;
    json_t *object =
        json_pack("{so ss so}", "name", json_of_text(slice_of(name)), "measure",
                  weight_table[weight.weight].name, "unit",
                  json_of_text(slice_of(flame_weight_label(page->flame, weight.weight))));
    json_array_append_new(page->weight_list, object);
    return object;
}

size_t page_find_weight(const struct page *page, struct page_weight wanted)
{
    size_t index = 0;
    while (index < json_array_size(page->weight_list) &&
           (page->weights[index].weight != wanted.weight ||
            page->weights[index].family != wanted.family))
        index++;
    return index;
}

void page_add_card(struct page *page, struct card card)
{
    RESERVE(page->cards, page->card_capacity, page->card_count + 1);
    page->cards[page->card_count++] = card;
}

void add_page_number(struct buffer *out, uint64_t number)
{
    enum {
        DIGIT_VALUES = 32
    };
    for (; number >= DIGIT_VALUES; number /= DIGIT_VALUES)
        buffer_add_char(out, (char)('_' + number % DIGIT_VALUES));
    buffer_add_char(out, (char)('?' + number));
}

void page_add_label(struct page *page, struct slice text)
{
    if (text.size == 0)
        return;
    uint32_t number = table_intern(&page->labels, text) + 1;
    uint32_t *last_row = table_value(&page->labels, number - 1);
    if (*last_row != page->labelled_rows + 1)
        add_page_number(&page->labels_of_rows, number);
    *last_row = page->labelled_rows + 1;
}

void page_end_row(struct page *page)
{
    add_page_number(&page->labels_of_rows, 0);
    page->labelled_rows++;
}
