/* Signals that end a search, which then reports its best so far. */
#ifndef QOG_SOLVE_INTERRUPTS_H
#define QOG_SOLVE_INTERRUPTS_H

#include <stdbool.h>

/* Until this is called there is nothing to show, so a signal ends the program as usual. So does the
 * second of a kind. */
void qog_interrupts_catch(void);

bool qog_interrupted(void);

#endif
