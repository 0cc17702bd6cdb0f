/* OR-Library's files of several instances: their number, then each in turn. */
#ifndef QOG_FORMATS_INSTANCES_H
#define QOG_FORMATS_INSTANCES_H

#include "format.h"

/* Reads one instance, from the row after the scanner's. It sets tables only if it is `wanted`. */
typedef qog_status qog_instance_reader(const qog_reading *reading, bool wanted);

/* Checks every instance, and keeps the one that the reading asks for. A file that starts with a
 * longer row than a count holds one instance. */
qog_status qog_instances_read(const qog_reading *reading, qog_instance_reader *read);

#endif
