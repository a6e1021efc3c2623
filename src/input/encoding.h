/* Undoes what editors and other systems do to text: byte-order marks, UTF-16, CRLF and CR. */
#ifndef INPUT_ENCODING_H
#define INPUT_ENCODING_H

#include "input/stream.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

/*
 * Returns a stream of the same text with LF line ends, which owns `below`. The first few
 * kilobytes decide what is needed. Plain text gets no extra layer, and its bytes stay as they are.
 */
struct stream *plain_text_wrap(struct stream *below);

#endif
