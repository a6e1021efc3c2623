/* Refuses two inputs of which one lacks what the other has, through its filter or its events. */
#ifndef ANALYSIS_DIFF_LIKE_INPUTS_H
#define ANALYSIS_DIFF_LIKE_INPUTS_H

#include "analysis/diff/common_ground.h"

/* The scope of the job's filter must include its selection. */
bool check_like_inputs(const struct diff_job *job, struct notes *notes, struct error *error);

#endif
