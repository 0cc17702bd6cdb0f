/* Asking for a model's algebra, which the formats that keep constraints are written from. */
#ifndef QOG_CLIENT_MODEL_ALGEBRA_H
#define QOG_CLIENT_MODEL_ALGEBRA_H

#include "algebra.h"

#include <qog/model.h>

/* Free the answers with qog_free. */
qog_status qog_model_algebra(qog_model *model, qog_algebra **algebra);
qog_status qog_model_terms(qog_model *model, qog_algebra_place from, qog_algebra_page **page);

#endif
