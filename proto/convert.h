/* The report structs as messages, and back.
 *
 * A message borrows the struct's strings until it is packed, and copies all else. A struct that has
 * been read lives in the frame. Failures are remembered in the frame's heap. */
#ifndef QOG_PROTO_CONVERT_H
#define QOG_PROTO_CONVERT_H

#include "algebra.h"
#include "frame.h"

#include <qog/model.h>

/* A Reply that is being written. Set it up with qog_response_init, and do not move it. */
typedef struct qog_response {
    qog_outgoing frame;
    Qog__Reply body;
    qog_labels *listed; /* what each of body.labels came from, so that none is sent twice */
    size_t label_room;
} qog_response;

void qog_response_init(qog_response *response);

Qog__Number *qog_write_number(qog_heap *heap, const qog_number *number);
Qog__Geometry *qog_write_geometry(qog_heap *heap, const qog_geometry *geometry);
Qog__Timing *qog_write_timing(qog_heap *heap, const qog_timing *timing);
Qog__ServerInfo *qog_write_server(qog_heap *heap, const qog_server_info *info);
Qog__Event *qog_write_event(qog_heap *heap, const qog_event *event);
Qog__ViewSummary *qog_write_view(qog_heap *heap, const qog_view_summary *view);
Qog__ModelInfo *qog_write_info(qog_response *response, const qog_model_info *info);
Qog__Structure *qog_write_structure(qog_outgoing *frame, const qog_structure *structure);
Qog__Algebra *qog_write_algebra(qog_outgoing *frame, const qog_algebra *algebra);
Qog__Place qog_write_place(qog_algebra_place place);
Qog__Terms *qog_write_terms(qog_outgoing *frame, const qog_algebra_page *page);

/* Makes room for `count` results, all of one model, which qog_write_result then appends. */
void qog_write_results(qog_response *response, size_t count);
void qog_write_result(qog_response *response, const qog_result *result);

qog_number qog_read_number(const Qog__Number *number);
qog_geometry qog_read_geometry(qog_heap *heap, const Qog__Geometry *geometry);
qog_timing qog_read_timing(const Qog__Timing *timing);

/* Each of these reads its part of a frame whose body is a Reply. */
qog_status qog_read_server(qog_incoming *frame, qog_server_info *info);
qog_status qog_read_event(qog_incoming *frame, qog_event *event);
qog_status qog_read_summaries(qog_incoming *frame, qog_model_list *list);
qog_status qog_read_structure(qog_incoming *frame, qog_structure *structure);
qog_status qog_read_algebra(qog_incoming *frame, qog_algebra *algebra);
qog_algebra_place qog_read_place(const Qog__Place *wire);
qog_status qog_read_terms(qog_incoming *frame, qog_algebra_page *page);
qog_status qog_read_results(qog_incoming *frame, qog_result_list *list);

#endif
