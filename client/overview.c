/* Asking the server for a model's overview. */
#include "connection.h"

#include "answer.h"

#include <qog/plot.h>

enum { USUAL_SIDE = 512 };

static qog_status read_overview(qog_incoming *frame, qog_overview *overview) {
    const Qog__Overview *wire = ((const Qog__Reply *)frame->body)->overview;
    if (!wire || wire->span < 1 || wire->side < 0 || wire->side > QOG_MAX_OVERVIEW_SIDE)
        return QOG_MALFORMED("no overview");
    *overview = (qog_overview){
        .bits = wire->bits, .span = wire->span, .side = wire->side, .nonzeros = wire->nonzeros};
    overview->low = qog_incoming_blob(frame, wire->low, wire->side * wire->side, sizeof(double));
    overview->high = qog_incoming_blob(frame, wire->high, wire->side * wire->side, sizeof(double));
    return frame->heap.status;
}

qog_status qog_model_overview(qog_model *model, const qog_overview_options *options,
                              qog_overview **overview) {
    qog_overview_options chosen = {0};
    *overview = NULL;
    QOG_TRY(qog_options_read(options, &chosen, sizeof chosen));
    Qog__OverviewChoice choice = QOG__OVERVIEW_CHOICE__INIT;
    choice.pin = model->pin;
    choice.side = chosen.side ? chosen.side : USUAL_SIDE;
    void *answer;
    qog_status status = qog_server_ask(model->server, &QOG_REQUEST(OVERVIEW, overview, &choice),
                                       NULL, sizeof **overview, &answer);
    if (status == QOG_OK)
        status = read_overview(qog_answer_frame(answer), answer);
    *overview = qog_answer_finish(answer, status);
    return status;
}
