/* Shows a clustering to the user. */
#ifndef QOG_CLUSTER_ANSWER_H
#define QOG_CLUSTER_ANSWER_H

#include <qog/cluster.h>

void qog_answer_print(const qog_points *points, const qog_cluster_report *report);
void qog_answer_write_json(const qog_points *points, const qog_cluster_report *report);

/* Names the columns that were read, on standard error. */
void qog_answer_note_columns(const qog_points *points);

#endif
