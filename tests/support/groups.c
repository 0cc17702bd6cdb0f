/* Running all of a program's groups of tests, or one of them. */
#include "support.h"

#include <string.h>

int qog_test_run_groups(const qog_test_group *groups, const char *only) {
    int failures = 0;
    bool found = !only;
    for (const qog_test_group *group = groups; group->name; group++) {
        if (only && strcmp(only, group->name) != 0)
            continue;
        failures += group->run();
        found = true;
    }
    if (found)
        return failures;
    print_error("there is no group '%s'; choose one of:", only);
    for (const qog_test_group *group = groups; group->name; group++)
        print_error(" %s", group->name);
    print_error("\n");
    return 1;
}
