/* DLPack tensors over shared memory. No Python runs in their deleters. */
#include "native.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The layouts and numbers of DLPack 1.0. */
enum { DL_CPU = 1, DL_CUDA = 2, DL_INT = 0, DL_FLOAT = 2, DL_READ_ONLY = 1, DL_COPIED = 2 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

/* A deleter is given the address of its managed tensor, which is also that of the parcel. */
typedef struct parcel {
    union {
        struct {
            dl_tensor tensor;
            void *context;
            void (*deleter)(struct parcel *self);
        } plain;
        struct {
            uint32_t major, minor;
            void *context;
            void (*deleter)(struct parcel *self);
            uint64_t flags;
            dl_tensor tensor;
        } versioned;
    };
    qog_python_share *share;
    qog_python_array array;
} parcel;

struct qog_python_share {
    atomic_long references;
    void *memory;
    void (*release)(void *memory);
};

static const char *const capsule_names[] = {"dltensor", "dltensor_versioned"};

qog_python_share *qog_python_share_create(void *memory, void (*release)(void *memory)) {
    qog_python_share *share = malloc(sizeof *share);
    if (share)
        *share = (qog_python_share){1, memory, release};
    return share;
}

void qog_python_share_drop(qog_python_share *share) {
    if (!share || atomic_fetch_sub(&share->references, 1) > 1)
        return;
    share->release(share->memory);
    free(share);
}

static void delete_parcel(parcel *self) {
    qog_python_share_drop(self->share);
    free(self);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void delete_unused(PyObject *capsule) {
    for (int versioned = 0; versioned < 2; versioned++) {
        if (PyCapsule_IsValid(capsule, capsule_names[versioned]))
            delete_parcel(PyCapsule_GetPointer(capsule, capsule_names[versioned]));
    }
}

static dl_tensor describe(qog_python_array *array) {
    bool on_gpu = array->device >= 0;
    return (dl_tensor){.data = array->address,
                       .device_type = on_gpu ? DL_CUDA : DL_CPU,
                       .device_id = on_gpu ? array->device : 0,
                       .rank = array->rank,
                       .code = array->real ? DL_FLOAT : DL_INT,
                       .bits = array->bits,
                       .lanes = 1,
                       .shape = array->shape,
                       .strides = array->strides};
}

PyObject *qog_python_capsule(qog_python_share *share, const qog_python_array *array,
                             bool versioned) {
    parcel *made = calloc(1, sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    atomic_fetch_add(&share->references, 1);
    made->share = share;
    made->array = *array;
    if (versioned) {
        made->versioned.major = 1;
        made->versioned.deleter = delete_parcel;
        made->versioned.flags =
            (array->read_only ? DL_READ_ONLY : 0) | (array->copied ? DL_COPIED : 0);
        made->versioned.tensor = describe(&made->array);
    } else {
        made->plain.deleter = delete_parcel;
        made->plain.tensor = describe(&made->array);
    }
    PyObject *capsule = PyCapsule_New(made, capsule_names[versioned], delete_unused);
    if (!capsule)
        delete_parcel(made);
    return capsule;
}
