/* Telling that a launcher started this process as one rank of several, and loading MPI for it. */
#include "launcher.h"

#include "fail.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALONE "or give --no-mpi for each rank to search alone"

/* The innermost launcher comes first: mpirun may run inside a step of Slurm's. A batch script has
 * SLURM_NTASKS and SLURM_PROCID, but none of these pairs. */
static const struct {
    const char *rank, *ranks;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, /* Open MPI's mpirun */
    {"PMI_RANK", "PMI_SIZE"},                         /* MPICH's mpiexec, and srun --mpi=pmi2 */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},            /* srun --mpi=pmix */
};

static bool read_count(const char *variable, int *count) {
    const char *text = getenv(variable);
    char *end = NULL;
    long value = text && *text ? strtol(text, &end, 10) : -1;
    *count = (int)value;
    return value >= 0 && value <= INT_MAX && !*end;
}

qog_launch qog_launcher_detect(int argc, char **argv) {
    const qog_launch alone = {.ranks = 1};
    for (int k = 1; k < argc && strcmp(argv[k], "--") != 0; k++) {
        if (strcmp(argv[k], "--no-mpi") == 0)
            return alone;
    }
    for (size_t k = 0; k < QOG_COUNT(launchers); k++) {
        qog_launch launch;
        if (read_count(launchers[k].rank, &launch.rank) &&
            read_count(launchers[k].ranks, &launch.ranks))
            return launch.rank < launch.ranks ? launch : alone;
    }
    return alone;
}

/* The module lies beside libqog, which holds the text of the version. */
static bool find_module(char path[static PATH_MAX]) {
    Dl_info library;
    const char *slash = dladdr(qog_version(), &library) ? strrchr(library.dli_fname, '/') : NULL;
    return slash &&
           snprintf(path, PATH_MAX, "%.*s/libqog-mpi.so", (int)(slash - library.dli_fname),
                    library.dli_fname) < PATH_MAX &&
           access(path, F_OK) == 0;
}

qog_status qog_launcher_load(const qog_mpi **mpi) {
    char path[PATH_MAX];
    if (!find_module(path))
        return QOG_FAIL(QOG_LIMIT, "several ranks were started, but MPI was not built into this "
                                   "QoG; install libopenmpi-dev and build it again, " ALONE);
    /* Open MPI's own plug-ins may look for its symbols among the global ones. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    *mpi = module ? dlsym(module, "qog_mpi_module") : NULL;
    if (!*mpi)
        return QOG_FAIL(QOG_LIMIT,
                        "cannot load MPI: %s; install the MPI that QoG was built with, " ALONE,
                        dlerror());
    if (strcmp((*mpi)->version, QOG_VERSION) != 0)
        return QOG_FAIL(QOG_LIMIT, "%s is from release %s, not %s; install QoG again", path,
                        (*mpi)->version, QOG_VERSION);
    return QOG_OK;
}
