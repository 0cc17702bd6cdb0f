/* A doubly linked ring whose links are inside its items. */
#ifndef QOG_SERVER_LIST_H
#define QOG_SERVER_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Both the head of a list and an item's place in one. */
typedef struct qog_link {
    struct qog_link *before, *after;
} qog_link;

#define QOG_ITEM(link, type, member) ((type *)((char *)(link)-offsetof(type, member)))

/* The body may remove `link`, but no other item. */
#define QOG_EACH(link, list)                                                              \
    for (qog_link * (link) = (list)->after, *following = (link)->after; (link) != (list); \
         (link) = following, following = (link)->after)

static inline void qog_link_init(qog_link *link) {
    *link = (qog_link){link, link};
}

static inline bool qog_list_empty(const qog_link *list) {
    return list->after == list;
}

static inline void qog_list_append(qog_link *list, qog_link *link) {
    *link = (qog_link){list->before, list};
    list->before->after = link;
    list->before = link;
}

/* A link that is in no list, but has been initialised, may be removed too. */
static inline void qog_link_remove(qog_link *link) {
    link->before->after = link->after;
    link->after->before = link->before;
    qog_link_init(link);
}

/* Moves all the items to `to`, which need not have been initialised. */
static inline void qog_list_move(qog_link *from, qog_link *to) {
    qog_list_append(from, to);
    qog_link_remove(from);
}

#endif
