/* The naming rules of docs/usage.md that need nothing but a symbol's text. */
#ifndef STACK_SYMBOL_NAME_H
#define STACK_SYMBOL_NAME_H

#include "util/buffer.h"

/* Removes a final C++ parameter list and its qualifiers from the name that `name` holds. */
void drop_parameter_list(struct buffer *name);

/* Whether a symbol of JIT code names a Java method, or a chain "a->b" of inlined ones. */
bool is_java_symbol(struct slice symbol);

/* One Java method without its leading L, its return type and its signature. */
struct slice java_method_name(struct slice method);

/* Appends `name` so that it stays one part of one folded line. */
void add_folded_name(struct buffer *out, struct slice name);

/* As add_folded_name, for a thread's name, which also loses its white space. */
void add_folded_comm(struct buffer *out, struct slice comm);

#endif
