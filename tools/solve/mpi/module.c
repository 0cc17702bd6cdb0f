/* The calls into MPI. */
#include "module.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* clang-tidy's MPI checker knows no way to end a request but MPI_Wait. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

enum { TAG = 1, PIECE_BYTES = 16 << 20 };

typedef struct transfer {
    struct transfer *next;
    MPI_Request request;
    void *bytes;
    int peer;
    bool incoming;
} transfer;

static transfer *transfers;
static void (*rest)(void);

static qog_place start(void (*pause)(void)) {
    qog_place place;
    int provided;
    MPI_Comm node;
    rest = pause;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place.local_rank);
    place.node = place.rank;
    MPI_Bcast(&place.node, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    return place;
}

static void finish(void) {
    MPI_Finalize();
}

static void abort_job(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
}

static bool is_done(MPI_Request *request) {
    int done;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* Data moves only inside MPI's calls, so each pause is followed by many. */
static void await(MPI_Request *request) {
    for (unsigned tests = 1; !is_done(request); tests++) {
        if (tests % 64 == 0)
            rest();
    }
}

/* MPI counts in ints. */
static void broadcast(void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        MPI_Request request;
        int piece = size - at < PIECE_BYTES ? (int)(size - at) : PIECE_BYTES;
        MPI_Ibcast((char *)bytes + at, piece, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
        await(&request);
    }
}

static void gather(const void *item, size_t size, void *items) {
    MPI_Request request;
    MPI_Iallgather(item, (int)size, MPI_BYTE, items, (int)size, MPI_BYTE, MPI_COMM_WORLD, &request);
    await(&request);
}

static transfer *add_transfer(int peer, void *bytes, bool incoming) {
    transfer *added = malloc(sizeof *added);
    if (!added || !bytes) {
        int rank;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        fprintf(stderr, "qog-solve: rank %d has no memory for a message; free some\n", rank);
        abort_job(QOG_LIMIT);
        abort();
    }
    *added = (transfer){transfers, MPI_REQUEST_NULL, bytes, peer, incoming};
    return transfers = added;
}

/* A synchronous send lasts until the message is taken, which is how a slow rank shows. */
static void send_message(int to, void *bytes, size_t size) {
    transfer *sent = add_transfer(to, bytes, false);
    MPI_Issend(bytes, (int)size, MPI_BYTE, to, TAG, MPI_COMM_WORLD, &sent->request);
}

static void accept_messages(void) {
    for (;;) {
        int found, size;
        MPI_Message message;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &message, &status);
        if (!found)
            return;
        MPI_Get_count(&status, MPI_BYTE, &size);
        transfer *taken = add_transfer(status.MPI_SOURCE, malloc((size_t)size + 1), true);
        MPI_Imrecv(taken->bytes, size, MPI_BYTE, &message, &taken->request);
    }
}

static void *receive(void) {
    accept_messages();
    for (transfer **link = &transfers; *link;) {
        if (!is_done(&(*link)->request)) {
            link = &(*link)->next;
            continue;
        }
        transfer ended = **link;
        free(*link);
        *link = ended.next;
        if (ended.incoming)
            return ended.bytes;
        free(ended.bytes);
    }
    return NULL;
}

static bool is_busy(int to) {
    for (const transfer *open = transfers; open; open = open->next) {
        if (!open->incoming && open->peer == to)
            return true;
    }
    return false;
}

static bool is_idle(void) {
    return !transfers;
}

const qog_mpi qog_mpi_module = {.version = QOG_VERSION,
                                .start = start,
                                .finish = finish,
                                .abort = abort_job,
                                .broadcast = broadcast,
                                .gather = gather,
                                .send = send_message,
                                .receive = receive,
                                .is_busy = is_busy,
                                .is_idle = is_idle};

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
