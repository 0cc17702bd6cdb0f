/* The few calls of CPython's stable ABI that the package's C side makes. They are declared here so
 * that one build, made with no Python, serves every interpreter from 3.10. */
#ifndef QOG_PYTHON_PYTHON_H
#define QOG_PYTHON_PYTHON_H

#include <sys/types.h>

typedef struct PyObject PyObject;

void Py_DecRef(PyObject *object);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyErr_CheckSignals(void);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);
PyObject *PyErr_NoMemory(void);
PyObject *PyObject_CallFunction(PyObject *callable, const char *format, ...);
PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
int PyObject_IsTrue(PyObject *object);
int PyObject_GetBuffer(PyObject *object, void *buffer, int flags);
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
int PyCapsule_IsValid(PyObject *capsule, const char *name);
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);

enum { Py_bf_getbuffer = 1, Py_TPFLAGS_BASETYPE = 1 << 10 };

typedef struct PyType_Slot {
    int slot;
    void *pfunc;
} PyType_Slot;

typedef struct PyType_Spec {
    const char *name;
    int basicsize, itemsize;
    unsigned flags;
    PyType_Slot *slots;
} PyType_Spec;

PyObject *PyType_FromSpec(PyType_Spec *spec);

#endif
