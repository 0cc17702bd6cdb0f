"""What a user meets in a shell: manual pages, completion, and the remedy for a missing library.

Usage: test_shell.py BUILD_FOLDER
"""

import json
import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1)).resolve()
PROGRAMS = sorted(path.name for path in (BUILD / "bin").glob("qog*"))
NAMES = [
    "plain",
    "two words",
    "a$(touch ran)",
    "b`touch ran`",
    "c'; touch ran; '",
    'd"; touch ran; "!x\\',
    "e*[?]{1,2}",
    "f:g=h",
    "~root",
    "größe",
]


def setUpModule():
    folder = tempfile.TemporaryDirectory(prefix="qog-shell-", dir="/tmp")
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    for name in "HOME", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME":
        os.environ[name] = folder.name
    os.environ.pop("QOG_SOCKET", None)
    os.environ.update(PATH=f"{BUILD}/bin:{os.environ['PATH']}", LC_ALL="C.UTF-8", TERM="dumb")
    for program in PROGRAMS:
        Path(f".{program}").mkdir()
        Path(f".{program}/{program}").symlink_to(ROOT / "packaging/completion.bash")


def run(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def verbs():
    rows = run("qogctl", "--help").split("Verbs:\n")[1].split("\n\n")[0]
    return [row.split()[0] for row in rows.splitlines()]


def commands():
    return [[program] for program in PROGRAMS] + [["qogctl", verb] for verb in verbs()]


def options(command):
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(*command, "--help"), re.MULTILINE))


class Manual(unittest.TestCase):
    def test_each_command_has_a_clean_page_with_every_word_of_its_help(self):
        for command in commands():
            with self.subTest(command):
                page = BUILD / "packaging/man1" / ("-".join(command) + ".1")
                groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", page]
                shown = subprocess.run(groff, capture_output=True, text=True, check=True)
                self.assertEqual(shown.stderr, "")
                text = " ".join(shown.stdout.lower().split())
                for word in run(*command, "--help").lower().split()[1:]:
                    self.assertIn(word.strip("():."), text)


class Completion(unittest.TestCase):
    """Keys are typed into an interactive bash, so that its own quoting is the judge."""

    @classmethod
    def setUpClass(cls):
        Path("pair.qog").write_text("binary x\nminimize x\n")
        run("qogctl", "start", "--backend", "cpu")
        cls.addClassCleanup(run, "qogctl", "stop")
        for name in NAMES:
            run("qogctl", "load", "pair.qog", "--name", name)
        Path(".rc").write_text(
            "".join(f". .{program}/{program}\n" for program in PROGRAMS)
            + "show() { printf '%s\\n' \"$@\" >.words; echo FINI''SHED; }\nunset HISTFILE\n"
        )
        cls.terminal, theirs = pty.openpty()
        bash = ["bash", "--noprofile", "--rcfile", ".rc", "-i"]
        shell = subprocess.Popen(
            bash, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)
        cls.addClassCleanup(shell.wait)
        cls.addClassCleanup(shell.kill)

    def words_after(self, keys):
        os.write(self.terminal, f"{keys}\x01show \n".encode())
        seen = b""
        while b"FINISHED" not in seen:
            self.assertTrue(select.select([self.terminal], [], [], 30)[0], seen)
            seen += os.read(self.terminal, 4096)
        return Path(".words").read_text().splitlines()

    def offered(self, line):
        """Meta-* inserts every candidate."""
        return set(self.words_after(line + "\x1b*")[line.count(" ") :])

    def test_every_verb_and_option_is_offered(self):
        self.assertEqual(self.offered("qogctl "), set(verbs()))
        self.assertEqual(self.offered("qogctl --socket s help "), set(verbs()))
        for command in commands():
            with self.subTest(command):
                self.assertEqual(self.offered(" ".join(command) + " --"), options(command))

    def test_values_are_offered(self):
        problems = {problem["name"] for problem in json.loads(run("qogctl", "problems", "--json"))}
        self.assertEqual(self.offered("qogctl build --problem "), problems)
        self.assertEqual(self.offered("qogctl problems "), problems)
        layouts = {"packed", "upper", "symmetric", "csr"}
        self.assertEqual(self.offered("qogctl build x --layout "), layouts)
        types = {"f64", "f32", "f16", "i64", "i32", "i16", "i8", "auto"}
        self.assertEqual(self.offered("qogctl build --dtype "), types)
        self.assertEqual(self.offered("qogctl export plain --dtype "), types)
        for command in "qogd", "qogctl start", "qog-bench":
            self.assertLessEqual({"auto", "cuda", "cpu"}, self.offered(f"{command} --backend "))
        self.assertLessEqual({"auto", "sa", "exact"}, self.offered("qog-solve --method "))
        self.assertLessEqual({"gset", "lp", "tsplib"}, self.offered("qog-solve --format "))
        self.assertEqual(self.offered("qogctl export plain --to q"), {"qbsolv"})
        self.assertEqual(self.words_after("qogctl build --layout=sy\t")[-1], "--layout=symmetric")

    def test_files_are_offered_where_one_is_wanted(self):
        for line in "qogctl build pa", "qog-solve pa", "qog-solve plain -o pa":
            self.assertEqual(self.words_after(line + "\t")[-1], "pair.qog")
        for before in "k=", "k=./":
            word = self.words_after(f"qogctl set plain --data {before}pa\t")[-1]
            self.assertEqual(word, f"{before}pair.qog")
        self.assertEqual(self.offered("qog-solve p"), {"plain", "pair.qog"})
        self.assertEqual(self.words_after("qogctl drop pa\t")[-1], "pa")

    def test_a_name_is_text_however_it_is_quoted(self):
        self.assertEqual(self.offered("qogctl show "), set(NAMES))
        for name in NAMES:
            for quote in "\\", "'", '"':
                with self.subTest(name=name, quote=quote):
                    words = self.words_after(f"qogctl drop {quote}{name[0]}\t")
                    self.assertEqual(words, ["qogctl", "drop", name])
        for typed, name in ("f:g=", "f:g=h"), ("two\\ w", "two words"), ("'two w", "two words"):
            self.assertEqual(self.words_after(f"qogctl drop {typed}\t")[2:], [name])
        self.assertFalse(Path("ran").exists())

    def test_names_come_from_the_socket_on_the_line(self):
        self.assertEqual(self.words_after("qogctl --socket other show pl\t")[-1], "pl")
        self.assertFalse(Path("other").exists())
        run("qogctl", "start", "--backend", "cpu", "--socket", "other")
        self.addCleanup(run, "qogctl", "stop", "--socket", "other")
        name = "'; touch ran; \""
        run("qogctl", "load", "pair.qog", "--name", name, "--socket", "other")
        for quote in "", "'", '"':
            self.assertEqual(self.words_after(f"qogctl show --socket=other {quote}\t")[3:], [name])


class Prerequisites(unittest.TestCase):
    def test_missing_libraries_are_named_together_with_the_remedy(self):
        hidden = ["-DCMAKE_FIND_ROOT_PATH=/nonexistent", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
        cmake = ["cmake", "-S", ROOT, "-B", ".build", "-DBUILD_TESTING=OFF", *hidden]
        outcome = subprocess.run(cmake, capture_output=True, text=True, check=False)
        self.assertNotEqual(outcome.returncode, 0)
        self.assertRegex(outcome.stderr, "apt-get install libuv1-dev .*libjansson-dev")
        self.assertNotRegex(outcome.stderr, "cmocka|protobuf-c-compiler")


if __name__ == "__main__":
    unittest.main()
