/* Things that are costly to make, kept by a key and in the order of their use. */
#include "shelf.h"

#include <string.h>

static void move_to_front(qog_shelved **from, qog_shelved **to) {
    qog_shelved *item = *from;
    *from = item->next;
    item->next = *to;
    *to = item;
}

qog_shelved *qog_shelf_borrow(qog_shelf *shelf, const char *key) {
    size_t length = strlen(key);
    pthread_mutex_lock(&shelf->lock);
    qog_shelved **link = &shelf->first;
    while (*link && ((*link)->length != length || memcmp((*link)->key, key, length) != 0))
        link = &(*link)->next;
    qog_shelved *item = *link;
    if (item) {
        item->borrowers++;
        move_to_front(link, &shelf->first);
    }
    pthread_mutex_unlock(&shelf->lock);
    return item;
}

void qog_shelf_add(qog_shelf *shelf, qog_shelved *item, const char *key) {
    *item = (qog_shelved){.key = key, .length = strlen(key), .borrowers = 1};
    pthread_mutex_lock(&shelf->lock);
    move_to_front(&item, &shelf->first);
    shelf->count++;
    pthread_mutex_unlock(&shelf->lock);
}

void qog_shelf_put_back(qog_shelved *item) {
    item->borrowers--;
}

qog_shelved *qog_shelf_thin(qog_shelf *shelf, size_t most) {
    qog_shelved *surplus = NULL;
    pthread_mutex_lock(&shelf->lock);
    qog_shelved **link = shelf->count > most ? &shelf->first : &surplus;
    for (size_t place = 0; *link; place++) {
        if (place < most * 3 / 4 || (*link)->borrowers) {
            link = &(*link)->next;
        } else {
            move_to_front(link, &surplus);
            shelf->count--;
        }
    }
    pthread_mutex_unlock(&shelf->lock);
    return surplus;
}
