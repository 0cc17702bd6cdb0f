/* The ranks of a job: starting, agreeing on a failure, and ending. */
#include "ranks.h"

#include "clock.h"
#include "console.h"
#include "fail.h"
#include "interrupts.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 10, NAP_MICROSECONDS = 500, GOING_ON = -1 };

qog_place qog_here;
const qog_mpi *qog_ranks;

static char title[HOST_NAME_MAX + 64]; /* "qog-solve: rank 1 on HOST" */
static char *program;
static int *statuses;     /* room for one from each rank */
static qog_status own;    /* this rank's first failure */
static char cause[2048];  /* its message, until that has been printed */
static qog_status agreed; /* the job's failure */
static double last_moment = INFINITY;
static bool parsing;

static void tell_cause(void) {
    program_invocation_short_name = title;
    if (*cause)
        qog_console_note(QOG_NOTICE, "%s", cause);
    program_invocation_short_name = program;
    *cause = '\0';
}

static void limit_wait(void) {
    last_moment = fmin(last_moment, qog_clock_seconds() + PATIENCE_SECONDS);
}

void qog_ranks_note(qog_status status) {
    if (status == QOG_OK || own != QOG_OK || agreed != QOG_OK)
        return;
    own = status;
    snprintf(cause, sizeof cause, "%s", qog_error_message());
    limit_wait();
}

void qog_ranks_pause(void) {
    if (qog_interrupted())
        limit_wait();
    if (qog_clock_seconds() > last_moment) {
        qog_ranks_note(QOG_FAIL(QOG_FAILED,
                                "it was told to stop, and another rank has not answered within %d "
                                "s; see whether that one is suspended or has gone",
                                PATIENCE_SECONDS));
        tell_cause();
        fflush(stdout);
        qog_ranks->abort((int)own);
    }
    usleep(NAP_MICROSECONDS);
}

/* The lowest rank whose value is not `usual`, or else the last. */
static int find_unusual(int value, int usual) {
    qog_ranks->gather(&value, sizeof value, statuses);
    int rank = 0;
    while (rank + 1 < qog_here.ranks && statuses[rank] == usual)
        rank++;
    return rank;
}

qog_status qog_ranks_agree(qog_status status) {
    if (agreed != QOG_OK)
        return agreed;
    qog_ranks_note(status);
    int first = find_unusual((int)own, QOG_OK);
    if (first == qog_here.rank)
        tell_cause();
    agreed = (qog_status)statuses[first];
    last_moment = INFINITY;
    return agreed;
}

qog_status qog_ranks_gather(const void *item, size_t size, void **items) {
    *items = calloc((size_t)qog_here.ranks, size);
    QOG_TRY(qog_ranks_agree(*items ? QOG_OK : QOG_NO_MEMORY()));
    qog_ranks->gather(item, size, *items);
    return QOG_OK;
}

qog_status qog_ranks_share(void **bytes, size_t *size) {
    uint64_t extent[] = {*bytes != NULL, *size};
    qog_ranks->broadcast(extent, sizeof extent);
    *size = extent[1];
    if (qog_here.rank > 0) {
        free(*bytes);
        *bytes = extent[0] ? malloc(*size + 1) : NULL;
    }
    QOG_TRY(qog_ranks_agree(*bytes || !extent[0] ? QOG_OK : QOG_NO_MEMORY()));
    if (*bytes)
        qog_ranks->broadcast(*bytes, *size);
    return QOG_OK;
}

qog_status qog_ranks_conclude(qog_status status) {
    program_invocation_short_name = title;
    status = (qog_status)qog_console_finish(status);
    program_invocation_short_name = program;
    return status;
}

int qog_ranks_finish(qog_status status) {
    free(statuses);
    qog_ranks->finish();
    return (int)status;
}

/* Parsing exits when it has said why, and the others must hear of that. */
static void exit_together(int status, void *unused) {
    (void)unused;
    if (!parsing)
        return;
    find_unusual(status, GOING_ON);
    qog_ranks_finish(QOG_OK);
}

/* Rank 0 has the first turn, since the others most often have the same words. */
static void parse_in_turn(bool ours, int argc, char **argv, qog_request *request) {
    if (ours) {
        parsing = true;
        program_invocation_short_name = title;
        *request = qog_request_parse(argc, argv, qog_here.rank == 0);
        program_invocation_short_name = program;
        parsing = false;
    }
    int status = statuses[find_unusual(GOING_ON, GOING_ON)];
    if (status != GOING_ON)
        exit(qog_ranks_finish((qog_status)status));
}

/* With no MPI to agree by. A launcher ends all ranks when one fails, so the others leave that to
 * rank 0, and speak only if it does not happen. */
static _Noreturn void give_up(qog_launch launch, qog_status status) {
    if (launch.rank > 0)
        sleep(PATIENCE_SECONDS);
    qog_ranks_note(status);
    tell_cause();
    exit((int)status);
}

qog_request qog_ranks_start(qog_launch launch, int argc, char **argv) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    program = program_invocation_short_name;
    snprintf(title, sizeof title, "%.32s: rank %d on %s", program, launch.rank, host);
    statuses = calloc((size_t)launch.ranks, sizeof *statuses);
    qog_status status = statuses ? qog_launcher_load(&qog_ranks) : QOG_NO_MEMORY();
    if (status != QOG_OK)
        give_up(launch, status);
    qog_here = qog_ranks->start(qog_ranks_pause);
    if (qog_here.ranks != launch.ranks) {
        qog_ranks->finish();
        give_up(launch,
                QOG_FAIL(QOG_LIMIT,
                         "%d ranks were started, but MPI finds %d; use the mpirun of the "
                         "MPI that QoG was built with, or srun --mpi=pmix, or give --no-mpi",
                         launch.ranks, qog_here.ranks));
    }
    qog_request request = {0};
    on_exit(exit_together, NULL);
    parse_in_turn(qog_here.rank == 0, argc, argv, &request);
    parse_in_turn(qog_here.rank > 0, argc, argv, &request);
    return request;
}
