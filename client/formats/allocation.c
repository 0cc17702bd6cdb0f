/* The model that the `conf` and `costs` formats share: jobs given to resources. */
#include "allocation.h"

#include "fail.h"
#include "text.h"

extern const char qog_allocation_source[];

qog_status qog_allocation_set_source(const qog_reading *reading, const char *objective) {
    qog_text source = {0};
    qog_text_print(&source, "%s%s", qog_allocation_source, objective);
    qog_status status = source.failed
                            ? QOG_NO_MEMORY()
                            : qog_recipe_set_source(reading->recipe, source.bytes, "<allocation>");
    qog_text_free(&source);
    return status;
}
