/* Numbers to text and back, the same in every locale. */
#include "number.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* glibc answers a request for the C locale with a static object, so this costs no allocation. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    locale_t ours = uselocale(before);
    if (ours != before)
        freelocale(ours);
}

qog_number qog_number_from_whole(qog_wide value) {
    qog_number number = {.value = (double)value, .whole = true};
    unsigned __int128 size = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    char digits[40];
    int count = 0;
    do {
        digits[count++] = (char)('0' + (int)(size % 10));
        size /= 10;
    } while (size);
    char *next = number.text;
    if (value < 0)
        *next++ = '-';
    while (count)
        *next++ = digits[--count];
    return number;
}

qog_number qog_number_from_real(double value) {
    qog_number number = {.value = value + 0.0};
    locale_t before = enter_c_locale();
    for (int digits = fabs(value) < 0x1p-1022 ? 1 : 15; digits <= 17; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, number.value);
        if (strtod(number.text, NULL) == value)
            break;
    }
    leave_c_locale(before);
    return number;
}

qog_number qog_number_from_double(double value) {
    return value == floor(value) && fabs(value) < 0x1p63 ? qog_number_from_whole((int64_t)value)
                                                         : qog_number_from_real(value);
}

bool qog_number_parse(const char *text, qog_number *number) {
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end;
    errno = 0;
    long long whole = strtoll(text, &end, 10);
    if (!*end && !errno) {
        *number = qog_number_from_whole(whole);
        return true;
    }
    locale_t before = enter_c_locale();
    double value = strtod(text, &end);
    leave_c_locale(before);
    if (*end || !isfinite(value))
        return false;
    *number = qog_number_from_double(value);
    return true;
}

qog_wide qog_number_whole(const qog_number *number) {
    bool negative = number->text[0] == '-';
    unsigned __int128 size = 0;
    for (const char *digit = number->text + negative; *digit; digit++)
        size = size * 10 + (unsigned)(*digit - '0');
    return (qog_wide)(negative ? -size : size);
}

int qog_number_compare(const qog_number *a, const qog_number *b) {
    if (a->value != b->value || !a->whole || !b->whole)
        return (a->value > b->value) - (a->value < b->value);
    qog_wide left = qog_number_whole(a);
    qog_wide right = qog_number_whole(b);
    return (left > right) - (left < right);
}

qog_size_text qog_size_format(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 6; unit++)
        bytes /= 1000;
    qog_size_text size;
    locale_t before = enter_c_locale();
    snprintf(size.text, sizeof size.text, "%.3g %s", bytes, units[unit]);
    leave_c_locale(before);
    return size;
}

/* As in coreutils: G and GiB are powers of 1024, and GB is a power of 1000. 0 if it is no unit. */
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    bool decimal = strcasecmp(unit + 1, "B") == 0;
    if (!prefix || (!decimal && unit[1] && strcasecmp(unit + 1, "iB") != 0))
        return 0;
    return pow(decimal ? 1000 : 1024, (double)(prefix - prefixes + 1));
}

bool qog_size_parse(const char *text, int64_t *size) {
    char digits[64] = "";
    size_t length = strspn(text, "0123456789.eE+");
    qog_number number;
    if (length < sizeof digits)
        memcpy(digits, text, length);
    double bytes = qog_number_parse(digits, &number)
                       ? number.value * unit_bytes(text + length + (text[length] == ' '))
                       : 0;
    if (!(bytes >= 1 && bytes < 0x1p62))
        return false;
    *size = llround(bytes);
    return true;
}
