/* Slack bits, which follow from the other bits. */
#include "slack.h"

int64_t qog_slack_needed(const qog_structure *structure, int64_t s, const uint8_t *state) {
    int64_t needed = structure->slack_constant[s];
    for (int64_t t = structure->slack_start[s]; t < structure->slack_start[s + 1]; t++)
        needed -= state[structure->term_bit[t]] ? structure->term_weight[t] : 0;
    return needed;
}

int64_t qog_slack_value(const qog_structure *structure, int64_t s, const uint8_t *state) {
    int64_t first = structure->slack_first_bit[s], value = 0;
    for (int64_t bit = first; bit < first + structure->slack_width[s]; bit++)
        value += !state || state[bit] ? structure->bit_weight[bit] : 0;
    return value;
}

/* The bits before any one can make every value up to their sum, so a bit is set just when they
 * cannot make what is left. */
void qog_slack_settle(const qog_structure *structure, uint8_t *state) {
    for (int64_t s = 0; structure && s < structure->slack_count; s++) {
        int64_t left = qog_slack_needed(structure, s, state);
        int64_t before = qog_slack_value(structure, s, NULL);
        int64_t first = structure->slack_first_bit[s];
        for (int64_t bit = first + structure->slack_width[s] - 1; bit >= first; bit--) {
            before -= structure->bit_weight[bit];
            state[bit] = left > before;
            left -= state[bit] ? structure->bit_weight[bit] : 0;
        }
    }
}
