/* A model's chains on an engine's device, with the server as the judge of their states. */
#ifndef QOG_TESTS_RIG_H
#define QOG_TESTS_RIG_H

#include "moves/chains.h"
#include "support.h"

#include <qog/qog.h>

typedef struct rig {
    qog_model *model;
    qog_structure *structure;
    double offset;
    qog_workspace space;
    qog_moveset set;
    qog_chains chains;
    void *arrays[4];
} rig;

/* The view is copied to the engine's device. The chains start at random, with no temperature. */
rig *rig_open(qog_server *server, const char *source, const qog_engine *engine, qog_layout layout,
              int count);
void rig_close(rig *self);

/* A chain's present or best state, with its slack set. */
void rig_read(rig *self, int chain, bool best, uint8_t *state);

#endif
