/* Slack bits, which follow from the other bits. */
#ifndef QOG_SOLVERS_SLACK_H
#define QOG_SOLVERS_SLACK_H

#include <qog/report.h>

/* The value at which slack s would leave no penalty. It may be out of the slack's range. */
int64_t qog_slack_needed(const qog_structure *structure, int64_t s, const uint8_t *state);

/* Its value in `state`, or if that is NULL, with all its bits set. */
int64_t qog_slack_value(const qog_structure *structure, int64_t s, const uint8_t *state);

/* Gives every slack the value with the least penalty. `structure` may be NULL. */
void qog_slack_settle(const qog_structure *structure, uint8_t *state);

#endif
