"""The package's idea of the C interface is the compiler's."""

import ctypes
import os
import re
import unittest

from qog import _library, _structs
from support import FOLDER, ROOT, output_of

HEADERS = [ROOT / "client/python/native/native.h", *sorted((ROOT / "include/qog").glob("*.h"))]
ENUMS = {
    "LAYOUTS": "QOG_",
    "DTYPES": "QOG_",
    "SENSES": "QOG_",
    "SHARINGS": "QOG_SHARE_",
    "KINDS": "QOG_",
    "ENCODINGS": "QOG_",
    "STARTS": "QOG_START_",
    "EVENTS": "QOG_EVENT_",
    "ENDS": "QOG_SOLVE_",
}
LETTERS = {"void": "v", "bool": "b", "int64_t": "l", "size_t": "z", "double": "d"}


def claims():
    """Each is an expression in C, and the value that the package takes it to have."""
    yield "QOG_MAX_RANK", _structs.MAX_RANK
    yield "QOG_CLUSTER_PLOT_TRACKS", _structs.CLUSTER_PLOT_TRACKS
    for names, prefix in ENUMS.items():
        for value, name in enumerate(getattr(_structs, names)):
            yield prefix + name.upper(), value
    for struct in vars(_structs).values():
        if isinstance(struct, type) and issubclass(struct, ctypes.Structure):
            name = struct.__name__
            yield f"sizeof({name})", ctypes.sizeof(struct)
            for field, kind in struct._fields_:
                member = f"(({name} *)0)->{field}"
                yield f"offsetof({name}, {field})", getattr(struct, field).offset
                yield f"sizeof({member})", ctypes.sizeof(kind)
                yield f"_Generic({member}, double: 1, default: 0)", int(kind is ctypes.c_double)


def letter_of(declaration):
    if "*" in declaration:
        return "p"
    return LETTERS.get(declaration.split()[0], "i")


class Interface(unittest.TestCase):
    def test_every_struct_and_enum_is_laid_out_as_in_the_headers(self):
        expected = dict(claims())
        prints = "".join(f'printf("%ld\\n", (long)({claim}));\n' for claim in expected)
        includes = "".join(f'#include "{header}"\n' for header in HEADERS)
        source, program = FOLDER / "layout.c", FOLDER / "layout"
        source.write_text(f"{includes}#include <stdio.h>\nint main(void) {{\n{prints}}}\n")
        output_of([os.environ.get("CC", "cc"), "-I", ROOT / "include", source, "-o", program])
        found = dict(zip(expected, map(int, output_of([program]).split()), strict=True))
        self.assertGreater(len(found), 500)
        wrong = {claim: found[claim] for claim in expected if found[claim] != expected[claim]}
        self.assertEqual(wrong, {}, "bring client/python/qog/_structs.py up to date")

    def test_every_function_is_called_as_it_is_declared(self):
        text = "".join(header.read_text() for header in HEADERS)
        declared = {}
        for result, name, list_ in re.findall(r"\nQOG_API ([^(]*?)qog_(\w+)\(([^;]*)\);", text):
            arguments = "".join(map(letter_of, list_.split(","))).replace("v", "")
            declared[name] = f"{arguments}:{letter_of(result)}"
        libraries = _library.PROTOTYPES + _library.CLUSTER_PROTOTYPES
        for prototype in " ".join(row[2] for row in libraries).split():
            name, letters = prototype.split(":", 1)
            self.assertEqual(re.sub("[so]", "p", letters), declared[name], name)


if __name__ == "__main__":
    unittest.main()
