"""The README and docs/ are true: their examples run as written, and their links and flags exist.

A fenced block with `title=FILE` is saved as that file. In a `console` block each "$ " line is run,
and must print the lines below it, where "..." stands for any text. A `python` block that starts
with an import is run, and must print what the comments on its `print` lines say.
"""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import FOLDER, PROGRAMS, ROOT, output_of, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)(?: title=(\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
NEEDS = {"http.md": "qog-http", "cluster.md": "qog-cluster"}
PUBLIC_FILES = {"cluster.md": "points/crabs.csv"}
DEFAULT_PORT = "8642"

# What the C fragments leave to their reader.
C_SETTING = """
#include <qog/qog.h>
#include <qog/solve.h>
#include <qog/cluster.h>
#include <stdio.h>
qog_server *server; qog_model *model; qog_view *view; qog_points *points;
qog_cluster_report *report; uint8_t *bits; int rank, size;
"""


def blocks_of(page):
    return BLOCK.findall(page.read_text())


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def as_pattern(promised):
    """A line that is only "..." stands for any number of lines."""
    return "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in promised.splitlines()
    )


class Reader:
    """Follows one page, in a home of its own."""

    def __init__(self, test, name):
        self.test, self.home = test, FOLDER / name
        self.home.mkdir()
        (self.home / "examples").symlink_to(ROOT / "examples")
        self.functions, self.port = "", DEFAULT_PORT
        environment = {
            **os.environ,
            "HOME": str(self.home),
            "no_proxy": "127.0.0.1",
            "PATH": f"{PROGRAMS}:{os.environ['PATH']}",
            "QOG_SOCKET": str(self.home / "socket"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
        }
        self.place = {"cwd": self.home, "env": environment}
        self.captured = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        test.addCleanup(run, [PROGRAMS / "qogctl", "stop", "--force"], **self.place)

    def serve_http(self):
        """Starts qog-http on a free port, which then stands in for the default one."""
        command = [PROGRAMS / "qog-http", "--listen=0"]
        front = subprocess.Popen(command, **self.captured, **self.place)
        self.test.addCleanup(front.communicate)
        self.test.addCleanup(front.terminate)
        printed = ""
        for line in front.stdout:
            printed += line
            if listening := re.match(r"listening on \S+:(\d+)", line):
                self.port = listening[1]
                break
        return printed.replace(f":{self.port},", f":{DEFAULT_PORT},")

    def type(self, command):
        if command == "qog-http &":
            return self.serve_http()
        if re.match(r"\w+\(\)", command):
            self.functions += command.replace(DEFAULT_PORT, self.port) + "\n"
            return ""
        shell = ["bash", "-o", "pipefail", "-c", self.functions + command]
        done = subprocess.run(shell, check=False, **self.captured, **self.place)
        self.test.assertEqual(done.returncode, 0, f"$ {command}\n{done.stdout}")
        return done.stdout

    def follow_console(self, text):
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, promised = step.partition("\n")
            printed = self.type(command)
            if not re.fullmatch(as_pattern(promised), printed):
                self.test.fail(f"$ {command}\nprinted:\n{printed}but the page has:\n{promised}")

    def follow_python(self, code):
        printed = output_of([sys.executable, "-c", code], **self.place).splitlines()
        self.test.assertEqual(printed, re.findall(r"print\(.*\)  +# (.*)", code))


def python_of(page):
    """Those that need a library which the tests do not install are left out."""
    codes = [text for kind, _, text in blocks_of(page) if kind == "python"]
    return "".join(code for code in codes if code.startswith("import") and "qog_pb2" not in code)


class Pages(unittest.TestCase):
    """It gets a test for each page that has something to run."""

    def follow(self, page):
        if page.name in NEEDS and not (PROGRAMS / NEEDS[page.name]).exists():
            self.skipTest(f"{NEEDS[page.name]} is not built")
        reader = Reader(self, page.stem)
        if page.name in PUBLIC_FILES:
            file = Path(os.environ.get("QOG_DATA_DIR", "")).resolve() / PUBLIC_FILES[page.name]
            if not file.exists():
                self.skipTest(f"QOG_DATA_DIR lacks {PUBLIC_FILES[page.name]}")
            (reader.home / file.name).symlink_to(file)
        for kind, title, text in blocks_of(page):
            if title:
                (reader.home / title).write_text(text)
            elif kind == "console":
                reader.follow_console(text)
        if python_of(page):
            reader.follow_python(python_of(page))


for each in PAGES:
    if "```console" in each.read_text() or python_of(each):
        setattr(Pages, f"test_{each.stem.lower()}", lambda self, page=each: self.follow(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


class References(unittest.TestCase):
    def test_the_pages_that_newcomers_start_with_are_run(self):
        self.assertTrue(hasattr(Pages, "test_readme") and hasattr(Pages, "test_tutorial"))

    def test_the_readme_lists_every_page(self):
        listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", PAGES[0].read_text(), re.MULTILINE)
        self.assertCountEqual([ROOT / name for name in listed], PAGES[1:])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page)):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name} links to {path}")

    def test_every_path_in_the_repository_exists(self):
        folders = "client|common|examples|include|kernels|packaging|proto|server|tests|tools"
        for page in PAGES:
            for path in re.findall(rf"`((?:{folders})/[a-z0-9_./*-]*)[` ]", prose_of(page)):
                self.assertTrue(any(ROOT.glob(path.rstrip("/"))), f"{page.name} names {path}")

    def test_every_flag_is_described_and_every_command_has_real_flags(self):
        verbs = re.findall(r"^  ([a-z]+)  ", output_of([PROGRAMS / "qogctl", "--help"]), re.M)
        commands = [[path.name] for path in PROGRAMS.glob("qog[d-]*")]
        commands += [["qogctl", verb] for verb in verbs]
        manual = "".join(page.read_text() for page in PAGES)
        for program, *verb in commands:
            name = " ".join([program, *verb])
            flags = flags_in(output_of([PROGRAMS / program, *verb, "--help"]))
            self.assertEqual(flags - flags_in(manual), set(), f"the manual lacks these of {name}")
            for use in re.findall(rf"\b{name} [^`|:;#\n]*", manual):
                self.assertEqual(flags_in(use) - flags, set(), use)

    @unittest.skipUnless(shutil.which("cc"), "it needs a C compiler")
    def test_the_c_fragments_compile(self):
        codes = [text for page in PAGES for kind, _, text in blocks_of(page) if kind == "c"]
        self.assertGreater(len(codes), 0)
        source = "".join(f"void fragment{k}(void) {{\n{code}}}\n" for k, code in enumerate(codes))
        compiler = ["cc", "-Werror", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
        output_of(compiler, input=C_SETTING + source)


if __name__ == "__main__":
    unittest.main()
