/* Signals that end a search, which then reports its best so far. */
#include "interrupts.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    (void)number;
    interrupted = 1;
}

void qog_interrupts_catch(void) {
    static bool caught;
    if (caught)
        return;
    caught = true;
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL); /* which mpirun passes on without ending the job */
}

bool qog_interrupted(void) {
    return interrupted;
}
