/* A label for each bit, and labels in JSON. */
#ifndef QOG_FORMATS_LABELS_H
#define QOG_FORMATS_LABELS_H

#include "format.h"
#include "names.h"

#include <jansson.h>

bool qog_model_info_has_labels(const qog_model_info *info);

/* Gives each bit a distinct name. The bits of a labelled vector have its labels, and others are
 * named as x[Ann,2] is. Free them even if this fails. */
qog_status qog_labels_name_bits(qog_model *model, const qog_model_info *info, qog_names *labels);

/* The same, but with none at all if the model has no labels. */
qog_status qog_labels_of_bits(const qog_writing *writing, qog_names *labels);

/* Adds a JSON array's elements: a string as its text, and anything else as compact JSON. */
qog_status qog_labels_from_json(const json_t *array, qog_names *labels);

/* The reverse, in ASCII: a label that spells a whole number or an array is one again. */
qog_status qog_labels_to_json(const qog_names *labels, qog_text *text);

/* Drops labels that are just 0, 1, 2 and so on. */
void qog_labels_drop_positions(qog_names *labels);

#endif
