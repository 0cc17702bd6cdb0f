/* The `tsplib` format: lines of `KEY : value`, then sections of numbers. Cities count from 1.
 *
 * Coordinates stay coordinates: the model computes its distances, and no matrix is read or sent. */
#include "distances.h"
#include "fail.h"
#include "format.h"

#include <inttypes.h>
#include <stdlib.h>

static const char fixed_arcs[] =
    "\n# The tour must go from city link[e, 0] straight to city link[e, 1].\n"
    "data link[links, 2]\n"
    "fixed_edge: for (e, t) x[t, link[e, 0]] == x[(t + 1) % n, link[e, 1]] weight penalty\n";
static const char fixed_edges[] =
    "\n# Cities link[e, 0] and link[e, 1] must be neighbours on the tour.\n"
    "data link[links, 2]\n"
    "fixed_edge: for (e, t)\n"
    "    x[t, link[e, 0]] <= x[(t + 1) % n, link[e, 1]] + x[(t - 1) % n, link[e, 1]] weight "
    "penalty\n";
static const char display_source[] = "\n# Where to draw each city.\ndata display[n, 2]\n";

typedef struct instance {
    const qog_reading *reading;
    qog_scanner *scanner;
    unsigned seen; /* a bit for each row of `keywords` */
    int64_t n;
    bool directed, has_distances, has_display;
    const qog_metric *metric;
    const qog_listing *listing;
    qog_numbers ids, numbers; /* of the section that is being read */
} instance;

static bool is_telling(qog_span line) {
    return qog_span_is_among(qog_span_take_word(&line), "edge_weight_type node_coord_section "
                                                        "edge_weight_section edge_data_section "
                                                        "tour_section");
}

static qog_match probe(qog_scanner *scanner) {
    return qog_scan_finds(scanner, is_telling) ? QOG_MATCH_KEYWORD : QOG_MATCH_NONE;
}

/* The first word of the value; text may follow it. */
static qog_span take_word(qog_scanner *scanner) {
    qog_span rest = qog_scan_rest(scanner);
    return qog_span_take_word(&rest);
}

static qog_status refuse_tour(instance *found) {
    return QOG_SCAN_FAIL(found->scanner,
                         "it holds a tour, which is a solution; name the .tsp file of its problem");
}

static qog_status refuse_kind(instance *found, qog_span kind) {
    qog_scan_fail(found->scanner,
                  "'%.*s' belongs to another problem than TSP and ATSP; write its model in the "
                  "language, and give its tables with --data",
                  QOG_SPAN(kind));
    return QOG_LIMIT;
}

static qog_status read_type(instance *found) {
    qog_span type = take_word(found->scanner);
    found->directed = qog_span_is_among(type, "atsp");
    if (qog_span_is_among(type, "tour"))
        return refuse_tour(found);
    return qog_span_is_among(type, "tsp atsp") ? QOG_OK : refuse_kind(found, type);
}

static qog_status read_dimension(instance *found) {
    return qog_scan_whole(found->scanner, "the dimension", 1, QOG_LONGEST_AXIS, &found->n);
}

static qog_status read_metric(instance *found) {
    qog_span name = take_word(found->scanner);
    found->metric = qog_metric_find(name);
    if (!found->metric)
        return QOG_SCAN_FAIL(found->scanner,
                             "the weight type '%.*s' has no known formula; use one such as EUC_2D "
                             "or GEO, or list the distances as EXPLICIT",
                             QOG_SPAN(name));
    return QOG_OK;
}

static qog_status read_listing(instance *found) {
    qog_span name = take_word(found->scanner);
    found->listing = qog_listing_find(name);
    if (!found->listing && !qog_span_is_among(name, "function"))
        return QOG_SCAN_FAIL(found->scanner,
                             "'%.*s' is no weight format; use one such as FULL_MATRIX, UPPER_ROW "
                             "or LOWER_DIAG_ROW",
                             QOG_SPAN(name));
    return QOG_OK;
}

static bool next_row_has_numbers(qog_scanner *scanner) {
    qog_hold hold = qog_scan_hold(scanner);
    bool has = qog_scan_row(scanner) && !qog_is_letter(*qog_span_trim(qog_scan_rest(scanner)).text);
    qog_scan_rewind(scanner, hold);
    return has;
}

static qog_status skip_section(instance *found) {
    while (next_row_has_numbers(found->scanner))
        qog_scan_row(found->scanner);
    return QOG_OK;
}

static qog_status read_city(instance *found) {
    static const char *const names[] = {"the x coordinate", "the y coordinate", "the z coordinate"};
    qog_scanner *scanner = found->scanner;
    int64_t id;
    if (!qog_scan_row(scanner) || qog_span_is_among(take_word(scanner), "eof display_data_section"))
        return qog_scan_fail_count(scanner, "cities", found->n, found->ids.count);
    QOG_TRY(qog_scan_whole(scanner, "the city's number", 1, found->n, &id));
    QOG_TRY(qog_numbers_add(&found->ids, qog_decimal_from_whole(id - 1)));
    for (size_t axis = 0; axis < QOG_COUNT(names) && (int)axis < found->metric->dimensions;
         axis++) {
        qog_decimal number;
        QOG_TRY(qog_scan_number(scanner, names[axis], &number));
        QOG_TRY(qog_numbers_add(&found->numbers, number));
    }
    return qog_scan_end_row(scanner, found->metric->dimensions == 2 ? "city x y" : "city x y z");
}

/* Cities may be listed in any order. Each swap puts one in its place. */
static qog_status order_cities(instance *found) {
    qog_item *ids = found->ids.items;
    int64_t width = found->metric->dimensions;
    for (int64_t k = 0; k < found->n; k++) {
        for (int64_t id; (id = ids[k].whole) != k;) {
            if (ids[id].whole == id) {
                found->scanner->line = 0;
                return QOG_SCAN_FAIL(found->scanner,
                                     "city %" PRId64 " is listed twice; give each its own number",
                                     id + 1);
            }
            ids[k] = ids[id];
            ids[id].whole = id;
            for (qog_item *at = found->numbers.items; at < found->numbers.items + width; at++) {
                qog_item moved = at[k * width];
                at[k * width] = at[id * width];
                at[id * width] = moved;
            }
        }
    }
    return QOG_OK;
}

/* Whether the row is `city x y`, for the next city. */
static bool take_place(instance *found, qog_decimal *place) {
    int64_t city = found->numbers.count / 2 + 1;
    return qog_scan_whole(found->scanner, "the city's number", city, city, &city) == QOG_OK &&
           qog_scan_number(found->scanner, "x", &place[0]) == QOG_OK &&
           qog_scan_number(found->scanner, "y", &place[1]) == QOG_OK;
}

/* Places that are only for drawing. They do not change the problem, so faulty ones are dropped. */
static qog_status read_display(instance *found) {
    if (found->metric->dimensions || found->has_display)
        return skip_section(found);
    qog_decimal place[2];
    bool sound = true;
    while (sound && next_row_has_numbers(found->scanner) && qog_scan_row(found->scanner)) {
        sound = take_place(found, place);
        for (int axis = 0; sound && axis < 2; axis++)
            QOG_TRY(qog_numbers_add(&found->numbers, place[axis]));
    }
    if (!sound || found->numbers.count != 2 * found->n) {
        qog_scan_note(found->scanner, QOG_NOTICE,
                      "passing over the places for drawing, which are not `city x y` for each city "
                      "in turn");
        qog_numbers_free(&found->numbers);
        return skip_section(found);
    }
    found->has_display = true;
    QOG_TRY(qog_reading_edit_source(found->reading, "", display_source));
    return qog_numbers_commit(&found->numbers, found->reading->recipe, "display", 2,
                              (int64_t[]){found->n, 2});
}

static qog_status read_cities(instance *found) {
    if (!found->metric->dimensions)
        return read_display(found);
    while (found->ids.count < found->n)
        QOG_TRY(read_city(found));
    QOG_TRY(order_cities(found));
    found->has_distances = true;
    QOG_TRY(
        qog_reading_edit_source(found->reading, "data distance[n, n]\n", found->metric->source));
    return qog_numbers_commit(&found->numbers, found->reading->recipe, "city", 2,
                              (int64_t[]){found->n, found->metric->dimensions});
}

static bool is_symmetric(const qog_numbers *cells, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++) {
            if (cells->items[i * n + j].whole != cells->items[j * n + i].whole)
                return false;
        }
    }
    return true;
}

static qog_status read_weights(instance *found) {
    qog_scanner *scanner = found->scanner;
    int64_t n = found->n;
    if (found->metric->dimensions || !found->listing)
        return QOG_SCAN_FAIL(scanner, "the header does not say how these weights are listed; give "
                                      "EDGE_WEIGHT_TYPE : EXPLICIT, and an EDGE_WEIGHT_FORMAT");
    QOG_TRY(qog_numbers_read(&found->numbers, scanner, "distance",
                             qog_listing_count(found->listing, n),
                             "eof display_data_section fixed_edges_section node_coord_section"));
    if (scanner->at)
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' follows the last weight; correct DIMENSION or "
                             "EDGE_WEIGHT_FORMAT",
                             QOG_SPAN(qog_scan_rest(scanner)));
    QOG_TRY(qog_listing_spread(found->listing, n, &found->numbers));
    if (!found->directed && !is_symmetric(&found->numbers, n))
        qog_scan_note(scanner, QOG_WARNING,
                      "the matrix is not symmetric, so row i has the distances from city i; write "
                      "TYPE : ATSP if that is meant");
    found->has_distances = true;
    return qog_numbers_commit(&found->numbers, found->reading->recipe, "distance", 2,
                              (int64_t[]){n, n});
}

static qog_status read_links(instance *found) {
    qog_scanner *scanner = found->scanner;
    for (int64_t city;;) {
        if (!scanner->at && !qog_scan_row(scanner))
            return QOG_SCAN_FAIL(scanner, "the fixed edges do not end; put -1 after the last");
        if (found->numbers.count % 2 == 0 &&
            qog_span_is_among(qog_span_trim(qog_scan_rest(scanner)), "-1"))
            break;
        QOG_TRY(qog_scan_whole(scanner, "the city of a fixed edge", 1, found->n, &city));
        QOG_TRY(qog_numbers_add(&found->numbers, qog_decimal_from_whole(city - 1)));
    }
    if (!found->numbers.count)
        return QOG_OK;
    QOG_TRY(
        qog_reading_edit_source(found->reading, "", found->directed ? fixed_arcs : fixed_edges));
    return qog_numbers_commit(&found->numbers, found->reading->recipe, "link", 2,
                              (int64_t[]){found->numbers.count / 2, 2});
}

static const struct keyword {
    const char *names;
    bool is_section;
    qog_status (*read)(instance *found); /* NULL for a line that does not change the model */
} keywords[] = {{"name comment node_coord_type display_data_type", false, NULL},
                {"type", false, read_type},
                {"dimension", false, read_dimension},
                {"edge_weight_type", false, read_metric},
                {"edge_weight_format", false, read_listing},
                {"tour_section", false, refuse_tour},
                {"node_coord_section", true, read_cities},
                {"edge_weight_section", true, read_weights},
                {"fixed_edges_section fixed_edges", true, read_links},
                {"display_data_section", true, read_display}};

static qog_status read_unknown(instance *found, qog_span key, qog_span line) {
    qog_scanner *scanner = found->scanner;
    if (qog_span_is_among(key, "capacity demand_section depot_section edge_data_format "
                               "edge_data_section"))
        return refuse_kind(found, key);
    if (found->has_distances || (found->seen && !qog_is_letter(*line.text)))
        return QOG_SCAN_FAIL(scanner,
                             "'%.*s' belongs to no section; remove it, or correct DIMENSION and "
                             "the sections' names",
                             QOG_SPAN(line));
    qog_scan_note(scanner, found->seen ? QOG_WARNING : QOG_NOTICE,
                  "passing over '%.*s', which has no keyword of TSPLIB", QOG_SPAN(line));
    return QOG_OK;
}

static qog_status read_keyword(instance *found) {
    qog_scanner *scanner = found->scanner;
    qog_span line = qog_span_trim(qog_scan_rest(scanner));
    qog_span rest = line;
    qog_span key = qog_span_take_word(&rest);
    if (!qog_span_take(&rest, ':'))
        qog_span_take(&rest, '=');
    rest = qog_span_trim(rest);
    scanner->at = rest.length ? rest.text : NULL;
    for (size_t k = 0; k < QOG_COUNT(keywords); k++) {
        const struct keyword *keyword = &keywords[k];
        if (!qog_span_is_among(key, keyword->names))
            continue;
        if (keyword->read && found->seen & 1U << k)
            return QOG_SCAN_FAIL(scanner, "%.*s is given twice; remove one", QOG_SPAN(key));
        if (keyword->is_section && (!found->n || !found->metric))
            return QOG_SCAN_FAIL(scanner, "%s is missing; give it before %.*s",
                                 found->n ? "EDGE_WEIGHT_TYPE" : "DIMENSION", QOG_SPAN(key));
        found->seen |= 1U << k;
        return keyword->read ? keyword->read(found) : QOG_OK;
    }
    return read_unknown(found, key, line);
}

static qog_status read_instance(instance *found) {
    qog_scanner *scanner = found->scanner;
    scanner->separator = ' ';
    scanner->comments = "#%";
    scanner->mark = 0; /* a COMMENT may have suggested one */
    while (qog_scan_row(scanner) && !qog_span_is_among(take_word(scanner), "eof"))
        QOG_TRY(read_keyword(found));
    if (!found->has_distances)
        return QOG_SCAN_FAIL(scanner, "it ends with no %s; get a whole copy",
                             found->metric && !found->metric->dimensions ? "EDGE_WEIGHT_SECTION"
                                                                         : "NODE_COORD_SECTION");
    if (qog_scan_row(scanner) && !qog_span_is_among(take_word(scanner), "eof"))
        qog_scan_note(scanner, QOG_WARNING, "passing over what follows EOF");
    return QOG_OK;
}

static qog_status read_tsplib(const qog_reading *reading) {
    instance found = {.reading = reading, .scanner = reading->scanner};
    qog_status status = read_instance(&found);
    qog_numbers_free(&found.ids);
    qog_numbers_free(&found.numbers);
    return status;
}

const qog_format qog_format_tsplib = {
    .info = {"tsplib", "a TSP or an ATSP, as coordinates or as a matrix", .reads = true},
    .extensions = "tsp atsp",
    .probe = probe,
    .problem = "tsp",
    .read = read_tsplib,
};
