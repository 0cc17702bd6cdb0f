/* Systematic resampling: each replica gets its expected number of copies, rounded up or down. */
#include "resample.h"

#include <math.h>

void qog_resample(int64_t count, double *energies, double cooling, double uniform,
                  int32_t *sources) {
    double least = INFINITY, total = 0, *copies = energies;
    for (int64_t r = 0; r < count; r++)
        least = fmin(least, energies[r]);
    for (int64_t r = 0; r < count; r++)
        copies[r] = total += energies[r] > least ? exp((least - energies[r]) * cooling) : 1;
    double given = 0;
    for (int64_t r = 0; r < count; r++) {
        double due = fmin(floor(copies[r] / total * (double)count + uniform), (double)count);
        copies[r] = due - given;
        given = due;
    }
    for (int64_t r = 0, parent = 0; r < count; r++) {
        while (copies[r] == 0 && copies[parent] < 2)
            parent++;
        sources[r] = (int32_t)(copies[r] == 0 ? parent : r);
        if (copies[r] == 0)
            copies[parent]--;
    }
}
