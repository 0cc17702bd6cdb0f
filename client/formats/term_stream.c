/* Reads the terms of a model's algebra row by row, holding one page of them at a time. */
#include "term_stream.h"

#include "frame.h"

/* Its variables exist, its kinds of term come in their order, and it leads onwards. */
static bool is_sound(const qog_term_stream *stream) {
    const qog_algebra_page *page = stream->page;
    qog_algebra_place from = stream->from;
    bool sound = page->next.instance != from.instance ? page->next.instance > from.instance
                                                      : page->next.first > from.first;
    int least_degree = from.first < 0 ? 0 : 2;
    for (int64_t k = 0; k < page->count; k++) {
        const qog_algebra_term *term = &page->terms[k];
        int degree = (term->first >= 0) + (term->second >= 0);
        least_degree = k && term[-1].instance != term->instance ? 0 : least_degree;
        sound &= degree >= least_degree && (term->first >= 0 || degree == 0) &&
                 term->first < stream->variable_count && term->second < stream->variable_count;
        least_degree = degree ? degree : 1;
    }
    return sound;
}

static void turn_to(qog_term_stream *stream, qog_algebra_place from) {
    qog_term_stream_close(stream);
    stream->from = from;
    stream->position = 0;
    stream->status = qog_model_terms(stream->model, from, &stream->page);
    if (stream->status == QOG_OK && !is_sound(stream))
        stream->status = QOG_MALFORMED("a term out of range");
}

void qog_term_stream_seek(qog_term_stream *stream, int64_t part, int64_t instance) {
    if (stream->status != QOG_OK)
        return;
    const qog_algebra_page *page = stream->from.part == part ? stream->page : NULL;
    qog_algebra_place from = {part, instance, -1, 0};
    stream->instance = instance;
    if (page && (instance < stream->from.instance ||
                 (instance == stream->from.instance && stream->from.first >= 0))) {
        from.reach = 1; /* a row of several pages is read again */
    } else if (page && (instance > page->next.instance ||
                        (instance == page->next.instance && page->next.first < 0))) {
        from.reach = page->next.first < 0 ? page->next.reach : 1;
    } else if (page) {
        while (stream->position > 0 && page->terms[stream->position - 1].instance >= instance)
            stream->position--;
        while (stream->position < page->count && page->terms[stream->position].instance < instance)
            stream->position++;
        return;
    }
    turn_to(stream, from);
}

const qog_algebra_term *qog_term_stream_next(qog_term_stream *stream) {
    while (stream->status == QOG_OK) {
        const qog_algebra_page *page = stream->page;
        if (stream->position < page->count)
            return page->terms[stream->position].instance == stream->instance
                       ? &page->terms[stream->position++]
                       : NULL;
        if (page->next.instance != stream->instance)
            break;
        turn_to(stream, page->next);
    }
    return NULL;
}

void qog_term_stream_close(qog_term_stream *stream) {
    qog_free(stream->page);
    stream->page = NULL;
}
