/* Holds the OpenAPI file and the table of routes against each other. */
#include "front.h"
#include "routes.h"

#include <ctype.h>
#include <string.h>

static json_t *file;

/* `keys` lead down from `value`, through any $ref to the file's components. */
static json_t *descend(json_t *value, const char *const *keys) {
    for (; *keys; keys++) {
        value = json_object_get(value, *keys);
        const char *target = json_string_value(json_object_get(value, "$ref"));
        if (!target)
            continue;
        const char *kind = target + strlen("#/components/"), *name = strrchr(target, '/');
        value =
            descend(file, QOG_LIST("components", qog_test_format("%.*s", (int)(name - kind), kind),
                                   name + 1));
        assert_non_null(value);
    }
    return value;
}

static json_t *operation_of(const qog_route *route) {
    char method[16] = "";
    for (size_t k = 0; route->method[k]; k++)
        method[k] = (char)tolower(route->method[k]);
    json_t *operation = descend(file, QOG_LIST("paths", route->path, method));
    if (!operation)
        QOG_TEST_FAIL("openapi.json lacks %s %s", route->method, route->path);
    return operation;
}

static void the_file_and_the_table_have_the_same_routes(void **state) {
    (void)state;
    assert_string_equal(ASK(200, "/v1/openapi.json").body,
                        qog_test_read("tools/http/openapi.json", NULL));
    size_t operations = 0, routes = 0;
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(file, "paths"), path, item) operations +=
        json_object_size(item) - (json_object_get(item, "parameters") != NULL);
    for (const qog_route *route = qog_routes; route->method; route++, routes++) {
        bool open = json_object_get(operation_of(route), "security") != NULL;
        assert_int_equal(open, strcmp(route->path, "/healthz") == 0);
        assert_int_equal(call_run(NULL, QOG_LIST(route->path, "-X", route->method)).code,
                         open ? 200 : 401);
        int code = call_run(the_front.token, QOG_LIST(route->path, "-X", route->method)).code;
        assert_non_null(
            descend(operation_of(route), QOG_LIST("responses", qog_test_format("%d", code))));
    }
    assert_int_equal(operations, routes);
}

/* An object with a member for each field of the query and of a multipart body. */
static json_t *list_fields(json_t *operation) {
    json_t *names = qog_test_parse("{}"), *value;
    json_t *form =
        descend(operation, QOG_LIST("requestBody", "content", "multipart/form-data", "schema"));
    const char *key;
    size_t k;
    json_array_foreach(json_object_get(operation, "parameters"), k, value)
        json_object_set(names, json_string_value(json_object_get(value, "name")), value);
    json_object_foreach(json_object_get(form, "properties"), key, value)
        json_object_set(names, key, value);
    json_object_foreach(json_object_get(form, "patternProperties"), key, value) json_object_set(
        names, qog_test_format("%.*s.KEY", (int)strcspn(key + 1, "\\"), key + 1), value);
    return names;
}

static void each_route_has_the_same_fields_in_both(void **state) {
    (void)state;
    for (const qog_route *route = qog_routes; route->method; route++) {
        json_t *listed = list_fields(operation_of(route));
        qog_text names = {0};
        qog_route_list_fields(route, &names);
        for (char *name = strtok(names.bytes, " "); name; name = strtok(NULL, " ")) {
            if (json_object_del(listed, name) != 0)
                QOG_TEST_FAIL("openapi.json lacks the field %s of %s", name, route->path);
        }
        qog_text_free(&names);
        if (json_object_size(listed))
            QOG_TEST_FAIL("%s does not take %s", route->path,
                          json_object_iter_key(json_object_iter(listed)));
    }
}

static void the_file_lists_every_format(void **state) {
    (void)state;
    json_t *load = descend(file, QOG_LIST("paths", "/v1/models", "post"));
    json_t *matrix = descend(file, QOG_LIST("paths", "/v1/models/{name}/matrix", "get"));
    const char *read = qog_test_member(json_object_get(list_fields(load), "format"), "enum");
    const char *written =
        qog_test_member(descend(list_fields(matrix), QOG_LIST("to", "schema")), "enum");
    for (size_t k = 0; qog_format_at(k); k++) {
        const char *quoted = qog_test_format("\"%s\"", qog_format_at(k)->name);
        assert_int_equal(qog_test_contains(read, quoted), qog_format_at(k)->reads);
        assert_int_equal(qog_test_contains(written, quoted), qog_format_at(k)->writes);
    }
}

static int read_file(void **state) {
    (void)state;
    file = qog_test_parse(qog_test_read("tools/http/openapi.json", NULL));
    return 0;
}

int test_openapi(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_and_the_table_have_the_same_routes),
        cmocka_unit_test(each_route_has_the_same_fields_in_both),
        cmocka_unit_test(the_file_lists_every_format),
    };
    return cmocka_run_group_tests_name("openapi", tests, read_file, NULL);
}
