/* Running qog-solve under mpirun, on this machine alone. */
#include "jobs.h"

#include <dlfcn.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 96, PATIENCE_NAPS = 12000, NAP_MICROSECONDS = 10000, CITIES = 70 };

const char *backend = "cpu", *glass, *circle;
static const char *mpirun;

/* Neighbours are 90 apart, when that is rounded. */
static const char *write_circle(void) {
    const char *text = qog_test_format(
        "TYPE: TSP\nDIMENSION: %d\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n", CITIES);
    for (int city = 0; city < CITIES; city++) {
        double angle = 2 * M_PI * (city * 27 % CITIES) / CITIES;
        text =
            qog_test_format("%s%d %f %f\n", text, city + 1, 1000 * cos(angle), 1000 * sin(angle));
    }
    return qog_test_write("circle.tsp", text);
}

static const char *find_on_path(const char *name) {
    for (const char *path = getenv("PATH"); path && *path; path += *path == ':') {
        int length = (int)strcspn(path, ":");
        const char *program = qog_test_format("%.*s/%s", length, path, name);
        if (access(program, X_OK) == 0)
            return program;
        path += length;
    }
    return NULL;
}

bool jobs_prepare(void) {
    glass = qog_test_write(
        "glass.qog", "param n = 300\nparam unit = 1\nbinary x[n]\nminimize sum(i, j where i <= j) "
                     "unit * (2 * floor(20 * random(1, i, j)) - 19) * x[i] * x[j]\n");
    circle = write_circle();
    if (strcmp(backend, "cpu") == 0)
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
    mpirun = find_on_path("mpirun");
    if (mpirun &&
        access(qog_test_format("%s/../lib/libqog-mpi.so", qog_test_program("")), F_OK) == 0)
        return true;
    puts("skipped: it needs mpirun, and a build with MPI");
    return false;
}

void skip_if_sanitized(void) {
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        skip();
}

static const char *preloads(void) {
    Dl_info sanitizer = {.dli_fname = ""};
    void *sign = dlsym(RTLD_DEFAULT, "__asan_init");
    if (sign)
        dladdr(sign, &sanitizer);
    return qog_test_format("LD_PRELOAD=%s %s", sanitizer.dli_fname,
                           qog_test_companion("libmpi_stand_ins.so"));
}

/* Open MPI leaks, and finding the names in each of its stacks would double the time of a job. */
qog_test_process job_start(const char *const *words, const char *input) {
    const char *excused = qog_test_write(
        "leaks",
        "leak:libmpi.so\nleak:libopen-\nleak:libpmix\nleak:mca_\nleak:libevent\nleak:hwloc\n");
    const char *all[MOST_WORDS] = {mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to",
                                   "none"};
    size_t count = 5;
    for (; *words; words++) {
        assert_in_range(count, 0, MOST_WORDS - 4);
        if (strcmp(*words, "-n") == 0) {
            all[count++] = VARIABLE;
            all[count++] = preloads();
        }
        all[count++] = *words;
    }
    const char *const *environment = QOG_LIST(
        "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_plm=isolated",
        "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_odls_base_sigkill_timeout=0",
        "HWLOC_COMPONENTS=-opencl,-gl,-pci,-linuxio", "OMP_WAIT_POLICY=passive",
        qog_test_format("TMPDIR=%s", qog_test_folder()),
        qog_test_format("OMPI_MCA_btl_vader_backing_directory=%s", qog_test_folder()),
        qog_test_format("LSAN_OPTIONS=suppressions=%s:print_suppressions=0:symbolize=0", excused));
    return qog_test_spawn((qog_test_command){all, environment, input});
}

/* That of a server which a job started, or NULL. */
static const char *find_socket(void) {
    glob_t found;
    if (glob(qog_test_format("%s/qog/*.sock", getenv("XDG_RUNTIME_DIR")), 0, NULL, &found) != 0)
        return NULL;
    const char *socket = qog_test_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return socket;
}

static void nap(int naps, const char *failure) {
    if (naps == PATIENCE_NAPS)
        QOG_TEST_FAIL("%s", failure);
    usleep(NAP_MICROSECONDS);
}

qog_test_output job_wait(qog_test_process *job) {
    qog_test_output output = qog_test_wait(job);
    for (int naps = 0; find_socket(); naps++)
        nap(naps, "the job has left a server behind");
    return output;
}

qog_test_output job_run(const char *const *words, const char *input) {
    qog_test_process job = job_start(words, input);
    return job_wait(&job);
}

qog_server *join_job(void) {
    for (int naps = 0;; naps++) {
        qog_connect_options options = {.size = sizeof options, .socket = find_socket()};
        qog_server *server;
        if (options.socket && qog_server_connect(&options, &server) == QOG_OK)
            return server;
        nap(naps, "the job has started no server");
    }
}

int64_t await_leases(qog_server *server, int64_t leases) {
    for (int naps = 0;; naps++) {
        qog_server_info *info;
        QOG_ASSERT_OK(qog_server_status(server, &info));
        int64_t held = info->leases, views = info->views;
        qog_free(info);
        if (held == leases)
            return views;
        nap(naps, "the ranks do not hold the leases that they should");
    }
}

int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
