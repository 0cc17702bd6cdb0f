/* Calling back into Python from a long call. With ctypes' own callbacks, Ctrl-C would be printed
 * and lost. */
#include "native.h"

#include "clock.h"

#include <unistd.h>

/* Taking the GIL can cost as much as another thread's whole turn, so it is done this seldom. */
static const double GLANCE_SECONDS = 0.05;

static _Thread_local struct { PyObject *type, *value, *traceback; } raised;

/* Only there does Python run signal handlers. */
static bool is_main_thread(void) {
    return gettid() == getpid();
}

static void keep_exception(void) {
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
}

/* Given what a callable returned: whether to go on. */
static bool consents(PyObject *answer) {
    int truth = answer ? PyObject_IsTrue(answer) : -1;
    Py_DecRef(answer);
    if (truth < 0)
        keep_exception();
    return truth > 0;
}

bool qog_python_interrupted(void *unused) {
    (void)unused;
    if (!raised.type && is_main_thread()) {
        int state = PyGILState_Ensure();
        if (PyErr_CheckSignals() < 0)
            keep_exception();
        PyGILState_Release(state);
    }
    return raised.type != NULL;
}

void qog_python_raise(void) {
    if (!raised.type)
        return;
    PyErr_Restore(raised.type, raised.value, raised.traceback);
    raised.type = NULL;
}

static bool report(qog_python_audience *audience, const void *details, double done) {
    double now = qog_clock_seconds();
    if (now < audience->next_glance && (details || done < 1))
        return !raised.type;
    audience->next_glance = now + GLANCE_SECONDS;
    if (qog_python_interrupted(NULL))
        return false;
    if (!audience->progress)
        return true;
    int state = PyGILState_Ensure();
    bool goes_on = consents(
        details ? PyObject_CallFunction(audience->progress, "K", (unsigned long long)details)
                : PyObject_CallFunction(audience->progress, "d", done));
    PyGILState_Release(state);
    return goes_on;
}

bool qog_python_solving(void *audience, const qog_solve_progress *progress) {
    return report(audience, progress, progress->done);
}

bool qog_python_streaming(void *audience, const char *path, double done) {
    (void)path;
    return report(audience, NULL, done);
}

void qog_python_note(void *audience, qog_note_kind kind, const char *message) {
    PyObject *note = ((qog_python_audience *)audience)->note;
    if (raised.type || !note)
        return;
    int state = PyGILState_Ensure();
    consents(PyObject_CallFunction(note, "iy", (int)kind, message));
    PyGILState_Release(state);
}
