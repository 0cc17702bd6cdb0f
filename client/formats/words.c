/* What the words in a sheet's cells and headings stand for. */
#include "sheet.h"

bool qog_cell_is_truth(qog_span cell) {
    return (cell.length == 4 || cell.length == 5) && qog_span_is_among(cell, "true false");
}

bool qog_cell_is_gap(qog_span cell) {
    return !cell.length || qog_span_is_among(cell, "- -- --- \u2013 \u2014 \u221e x inf +inf "
                                                   "infinity nan na n/a null none #n/a");
}

bool qog_heading_is_key(qog_span heading, const qog_array *declared) {
    for (int axis = 0; heading.length && axis < declared->rank; axis++) {
        qog_span name = qog_span_of(declared->axes[axis]);
        if (qog_span_matches(heading, name))
            return true;
        name.length -= name.length > 1 && name.text[name.length - 1] == 's';
        if (qog_span_matches(heading, name))
            return true;
    }
    return qog_span_is_among(heading, "i j k l u v key row col column from to source target src "
                                      "dst node1 node2");
}

bool qog_heading_is_id(qog_span heading) {
    static const char unnamed[] = "Unnamed: "; /* pandas' name for an index that it read back */
    const char *end = heading.text + heading.length;
    bool ends_in_id = heading.length > 2 &&
                      qog_span_is_among(qog_span_between(end - 2, end), "id") &&
                      (!qog_is_letter(end[-3]) || (end[-2] == 'I' && end[-3] >= 'a'));
    return ends_in_id ||
           (heading.length >= sizeof unnamed &&
            memcmp(heading.text, unnamed, strlen(unnamed)) == 0) ||
           qog_span_is_among(heading, "# id index idx rowid rowname rownames name label labels");
}

bool qog_heading_may_be_id(qog_span heading) {
    const char *end = heading.text + heading.length, *word = end;
    while (word > heading.text && !qog_is_among(word[-1], " _-"))
        word--;
    return qog_span_is_among(qog_span_between(word, end), "# no no. nr nr. num number code sku");
}

bool qog_heading_is_index(qog_span heading, const qog_array *declared) {
    return qog_heading_is_id(heading) ||
           (heading.length > 1 && qog_heading_is_key(heading, declared));
}
