"""The ways for a sender to get a matrix to consumers in other processes."""

import ctypes
import importlib
import mmap
import os
import tempfile
from multiprocessing import reduction
from pathlib import Path
from typing import Any

import numpy as np
import qog

MODEL = "handoff"


def _torch() -> Any:
    return importlib.import_module("torch")


class Way:
    """The sender makes one from its tensor. Each consumer gets a pickled copy."""

    copies = False
    """Whether each consumer of a GPU's matrix needs memory for all of it."""
    sent = True
    """Whether the sender takes part in a handoff."""

    def __init__(self, tensor: Any) -> None:
        self.cells, self.gpu = len(tensor), tensor.is_cuda

    def join(self) -> None:
        """A consumer gets ready, once. This and the next two are not timed."""

    def reset(self) -> None:
        """The sender removes what the last handoff left."""

    def release(self, taken: Any) -> None:
        """Needed only if dropping it is not enough."""

    def publish(self, tensor: Any) -> None:
        """What the sender does once for all consumers."""

    def deliver(self, tensor: Any, orders: Any, queues: dict[str, Any]) -> None:
        """What it does for each."""
        orders.send("go")

    def receive(self, orders: Any, queues: dict[str, Any]) -> Any:
        return orders.recv()

    def take(self, received: Any) -> Any:
        """The matrix, in the memory of the consumer's device."""
        return received

    def read_last(self, taken: Any) -> float:
        return float(taken[-1].item())

    def as_tensor(self, taken: Any) -> Any:
        return taken


class View(Way):
    sent = False

    def __init__(self, tensor: Any, protect: bool) -> None:
        super().__init__(tensor)
        self.protect = protect

    def join(self) -> None:
        self.model = qog.connect(start="never").open(MODEL)

    def take(self, received: Any) -> Any:
        return _torch().from_dlpack(self.model.view(protect=self.protect).Q)


class Queue(Way):
    def __init__(self, tensor: Any, kind: str) -> None:
        super().__init__(tensor)
        self.kind = kind

    def deliver(self, tensor: Any, orders: Any, queues: dict[str, Any]) -> None:
        queues[self.kind].put(tensor)

    def receive(self, orders: Any, queues: dict[str, Any]) -> Any:
        return queues[self.kind].get()


class SharedMemory(Way):
    """Host memory, whose descriptor each consumer gets as it starts."""

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor)
        self.descriptor = ctypes.CDLL(None).memfd_create(b"matrix", 0)  # conda's os lacks it
        os.ftruncate(self.descriptor, tensor.nbytes)

    def __getstate__(self) -> dict[str, Any]:
        return {"cells": self.cells, "descriptor": reduction.DupFd(self.descriptor)}

    def join(self) -> None:
        self.descriptor = self.descriptor.detach()

    def map(self) -> Any:
        return mmap.mmap(self.descriptor, 8 * self.cells)

    def wrap(self, mapping: Any) -> Any:
        return _torch().frombuffer(mapping, dtype=_torch().float64)


class BareMmap(SharedMemory):
    sent = False

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor)
        self.wrap(self.map()).copy_(tensor)

    def take(self, received: Any) -> Any:
        return self.map()

    def read_last(self, taken: Any) -> float:
        return memoryview(taken).cast("d")[-1]

    def as_tensor(self, taken: Any) -> Any:
        return self.wrap(taken)


class Pinned(SharedMemory):
    """One buffer, which every process has mapped and pinned beforehand."""

    copies = True

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor)
        self.pin()

    def pin(self) -> None:
        cuda, self.staging = _torch().cuda, self.wrap(self.map())
        cuda.check_error(cuda.cudart().cudaHostRegister(self.staging.data_ptr(), 8 * self.cells, 0))

    def join(self) -> None:
        super().join()
        self.pin()

    def reset(self) -> None:
        self.staging[-1] = 0

    def publish(self, tensor: Any) -> None:
        self.staging.copy_(tensor)

    def take(self, received: Any) -> Any:
        return self.staging.cuda()


class File(Way):
    """It is never synchronised, so it need not reach a disk. Consumers map it."""

    copies = True

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor)
        self.path = Path(tempfile.gettempdir(), "matrix.npy")

    def reset(self) -> None:
        self.path.unlink(missing_ok=True)  # ext4 would flush a file that replaces another

    def publish(self, tensor: Any) -> None:
        """PyTorch keeps the pinned buffer of a copy like this for the next."""
        host = tensor.to("cpu", non_blocking=True)
        if self.gpu:
            _torch().cuda.synchronize()
        np.save(self.path, host.numpy())

    def take(self, received: Any) -> Any:
        mapped = _torch().from_numpy(np.load(self.path, mmap_mode="c"))
        return mapped.cuda() if self.gpu else mapped


class _IpcHandle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


class BareIpc(Way):
    """The driver's calls and nothing else, in PyTorch's context. Consumers have the handle."""

    sent = False
    LAZY_PEER_ACCESS = 1
    BLOCK = 2 << 20
    """Its memory is whole blocks, as QoG's and PyTorch's are."""
    driver: Any = None

    def __init__(self, tensor: Any) -> None:
        super().__init__(tensor)
        address, size = ctypes.c_uint64(), ctypes.c_size_t(tensor.nbytes)
        self.handle = _IpcHandle()
        whole = ctypes.c_size_t(-(-tensor.nbytes // self.BLOCK) * self.BLOCK)
        self.call("cuMemAlloc_v2", ctypes.byref(address), whole)
        self.call("cuMemcpyDtoD_v2", address, ctypes.c_uint64(tensor.data_ptr()), size)
        self.call("cuIpcGetMemHandle", ctypes.byref(self.handle), address)
        _torch().cuda.synchronize()

    @classmethod
    def call(cls, name: str, *arguments: Any) -> None:
        cls.driver = cls.driver or ctypes.CDLL("libcuda.so.1")
        if error := getattr(cls.driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA error {error}")

    def take(self, received: Any) -> Any:
        address = ctypes.c_uint64()
        self.call(
            "cuIpcOpenMemHandle_v2", ctypes.byref(address), self.handle, self.LAZY_PEER_ACCESS
        )
        return address

    def read_last(self, taken: Any) -> float:
        cell, last = ctypes.c_double(), ctypes.c_uint64(taken.value + 8 * (self.cells - 1))
        self.call("cuMemcpyDtoH_v2", ctypes.byref(cell), last, ctypes.c_size_t(8))
        return cell.value

    def as_tensor(self, taken: Any) -> Any:
        copy = _torch().empty(self.cells, dtype=_torch().float64, device="cuda")
        target, size = ctypes.c_uint64(copy.data_ptr()), ctypes.c_size_t(copy.nbytes)
        self.call("cuMemcpyDtoD_v2", target, taken, size)
        return copy

    def release(self, taken: Any) -> None:
        self.call("cuIpcCloseMemHandle", taken)
