/* The buffer protocol, which a class written in Python can offer only from 3.12. */
#include "native.h"

static int get_buffer(PyObject *self, void *buffer, int flags) {
    PyObject *source = PyObject_CallMethod(self, "_buffer", NULL);
    int outcome = source ? PyObject_GetBuffer(source, buffer, flags) : -1;
    Py_DecRef(source);
    return outcome;
}

PyObject *qog_python_buffer_type(void) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, (void *)get_buffer}, {0, NULL}};
    static PyType_Spec spec = {"qog.Buffer", .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
    return PyType_FromSpec(&spec);
}
