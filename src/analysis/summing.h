/* The collector's inner half: it filters calls and samples, and adds them to their rows. */
#ifndef ANALYSIS_SUMMING_H
#define ANALYSIS_SUMMING_H

#include "analysis/collector.h"

/*
 * For a struct call_sink, with the collector as its context. It takes calls that are not selected
 * too.
 */
void sum_any_call(void *context, const struct call *call);

/* These take only what is selected. The first is for an event with `summed` set. */
void sum_summed_calls(struct collector *collector, const struct event *event);
void sum_sample(struct collector *collector, const struct event *event);

/* Call at the end of each input, when it is known which exits were recorded. */
void settle_unanswered(struct collector *collector);

#endif
