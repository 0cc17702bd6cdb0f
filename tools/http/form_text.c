/* Fields from a query, from an HTML form's text, and from a JSON object. */
#include "form.h"

#include "fail.h"
#include "number.h"

#include <jansson.h>
#include <microhttpd.h>
#include <string.h>

qog_status qog_url_unescape(char *text) {
    size_t length = MHD_http_unescape(text);
    if (length != strlen(text))
        return QOG_FAIL(QOG_INVALID, "a name or a value holds %%00; leave it out");
    return QOG_OK;
}

static qog_status add_text(qog_form *form, const char *name, const char *value) {
    return qog_form_add(form, (qog_field){name, value, .size = value ? strlen(value) : 0});
}

qog_status qog_form_add_escaped(qog_form *form, const char *name, const char *value) {
    if (!*name && !value)
        return QOG_OK; /* between two ampersands */
    char *plain_name = qog_arena_string(&form->arena, name);
    char *plain_value = qog_arena_string(&form->arena, value ? value : "");
    if (!plain_name || !plain_value)
        return QOG_NO_MEMORY();
    QOG_TRY(qog_url_unescape(plain_name));
    QOG_TRY(qog_url_unescape(plain_value));
    return add_text(form, plain_name, plain_value);
}

qog_status qog_form_parse_urlencoded(qog_form *form, char *body, size_t size) {
    if (strlen(body) != size)
        return QOG_FAIL(QOG_INVALID, "the form holds a NUL; send files as multipart/form-data");
    if (body[strspn(body, " \t\r\n")] == '{')
        return QOG_FAIL(QOG_INVALID,
                        "the body looks like JSON, but its type says that it is a form; "
                        "send Content-Type: application/json");
    for (char *plus = strchr(body, '+'); plus; plus = strchr(plus, '+'))
        *plus = ' ';
    for (char *rest = body; rest;) {
        char *value = strsep(&rest, "&");
        const char *name = strsep(&value, "=");
        QOG_TRY(qog_form_add_escaped(form, name, value));
    }
    return QOG_OK;
}

/* Adds the value as text, after KEY= if there is a `key`. */
static qog_status add_scalar(qog_form *form, const char *name, const char *key,
                             const json_t *value) {
    if (json_is_null(value))
        return QOG_OK;
    if (json_is_array(value) || json_is_object(value))
        return QOG_FAIL(
            QOG_INVALID,
            "'%.200s' holds a JSON array or object; give a string, a number, true or false", name);
    qog_number number = json_is_real(value) ? qog_number_from_real(json_real_value(value))
                                            : qog_number_from_whole(json_integer_value(value));
    const char *text = json_is_string(value)   ? json_string_value(value)
                       : json_is_number(value) ? number.text
                       : json_is_true(value)   ? "true"
                                               : "false";
    return add_text(form, qog_arena_string(&form->arena, name),
                    qog_form_print(form, "%s%s%s", key ? key : "", key ? "=" : "", text));
}

/* `set` alone may be a list of KEY=VALUE, or an object. */
static qog_status add_member(qog_form *form, const char *name, json_t *value) {
    if (strcmp(name, "set") != 0 || !(json_is_array(value) || json_is_object(value)))
        return add_scalar(form, name, NULL, value);
    for (size_t k = 0; k < json_array_size(value); k++)
        QOG_TRY(add_scalar(form, name, NULL, json_array_get(value, k)));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        QOG_TRY(add_scalar(form, name, json_object_iter_key(at), json_object_iter_value(at)));
    return QOG_OK;
}

qog_status qog_form_parse_json(qog_form *form, const char *body, size_t size) {
    json_error_t error;
    json_t *object = json_loadb(body, size, JSON_REJECT_DUPLICATES, &error);
    qog_status status = QOG_OK;
    if (!json_is_object(object))
        status =
            QOG_FAIL(QOG_INVALID,
                     "the body is not a JSON object: %s; send one, with a member for each field",
                     object ? "it is an array" : error.text);
    for (void *at = json_object_iter(object); at && status == QOG_OK;
         at = json_object_iter_next(object, at))
        status = add_member(form, json_object_iter_key(at), json_object_iter_value(at));
    json_decref(object);
    return status;
}
