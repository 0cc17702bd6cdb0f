/* Choosing the view that a search works on. */
#ifndef QOG_SOLVERS_CHOICE_H
#define QOG_SOLVERS_CHOICE_H

#include <qog/view.h>

typedef enum qog_view_need {
    QOG_NEED_ROWS, /* csr or symmetric */
    QOG_NEED_CELLS /* packed, whose linear terms are as exact as its couplings */
} qog_view_need;

/* The choice depends only on the model and on the views that it has, so searches that start
 * together share one view. `rounded` tells that no exact view could be had. Release
 * a view that it has set even if it fails. */
qog_status qog_view_choose(qog_model *model, qog_view_need need, qog_view **view, bool *rounded);

#endif
