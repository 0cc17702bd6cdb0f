"""Runs clang-tidy on C files, except where the very same input has passed before.

Usage: tidy.py COMPILE_COMMANDS... -- FILE...

A file gets its flags from the first database that has it. Passes are remembered under
$XDG_CACHE_HOME/qog-tidy, by the tool, its settings, the flags, and every file that it read.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
STARTED = time.time()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "qog-tidy"
KEPT_SECONDS = 14 * 24 * 3600
# The repository's own headers are checked too; those generated in a build folder are not.
FOLDERS = ["include", "common", "kernels", "proto", "server", "client", "tools", "tests"]
HEADERS = [header for folder in FOLDERS for header in Path(folder).rglob("*.h")]
# The analyser walks hundreds of megabytes of small nodes, which huge pages make quicker.
TUNING = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}
# It follows each function's paths until it has seen this many states. Its own default is 225,000,
# which takes several times as long, and would push the whole run past a quarter of an hour.
STATES = os.environ.get("QOG_TIDY_STATES", "10000")
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={STATES}"]

Command = dict[str, str]


def portable(text: str) -> str:
    """The same for every checkout."""
    return text.replace(f"{ROOT}/", "./")


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@functools.cache
def digest_of_file(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).exists() else ""


def digest_of_inputs(paths: list[str]) -> str:
    # A new header can hide one of the same name.
    names = {os.path.basename(path) for path in paths}
    namesakes = sorted(str(header) for header in HEADERS if header.name in names)
    return digest(*map(digest_of_file, paths), *namesakes)


@functools.cache
def settings(folder: Path) -> str:
    ask = functools.partial(subprocess.check_output, text=True, cwd=folder)
    told = ask(["clang-tidy", "--version"]), ask(["clang-tidy", "--dump-config"])
    return digest(*told, STATES, digest_of_file(__file__))


def commands_for(file: str, databases: list[list[Command]]) -> list[Command]:
    """Several targets may compile a file. That matters only if they define different macros."""
    for database in databases:
        variants: dict[frozenset[str], Command] = {}
        for command in database:
            if command["file"] == f"{ROOT}/{file}":
                words = shlex.split(command["command"])
                macros = frozenset(
                    word for word in words if word.startswith(("-D", "-U", "-fopen"))
                )
                variants.setdefault(macros, command)
        if variants:
            return list(variants.values())
    return []


def run_tidy(command: Command) -> list[str] | None:
    """The files that it read, or None if it has complaints."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([command]))
        own = f"--header-filter=^{re.escape(str(ROOT))}/({'|'.join(FOLDERS)})/"
        extras = [f"--extra-arg={word}" for word in ["-H", *BUDGET]]
        words = ["clang-tidy", "-p", folder, "--quiet", own, *extras, command["file"]]
        outcome = subprocess.run(words, capture_output=True, text=True, env=os.environ | TUNING)
    included = re.compile(r"^\.+ (.*)\n", re.MULTILINE)
    if outcome.returncode:
        sys.stderr.write(outcome.stdout + included.sub("", outcome.stderr))
        return None
    read = {command["file"], *included.findall(outcome.stderr)}
    return sorted(portable(os.path.join(command["directory"], path)) for path in read)


def check(command: Command) -> str:
    source = command["file"]
    flags = portable(command["command"])
    entry = CACHE / digest(settings(Path(source).parent), flags, digest_of_file(source))
    remembered = entry.read_text().splitlines() if entry.exists() else []
    if remembered and remembered[0] == digest_of_inputs(remembered[1:]):
        entry.touch()
        return "remembered"
    read = run_tidy(command)
    if read is None:
        return "failed"
    if all(os.path.getmtime(path) < STARTED for path in read):
        entry.write_text("\n".join([digest_of_inputs(read), *read]))
    return "passed"


def main(arguments: list[str]) -> str | None:
    split = arguments.index("--")
    texts = [Path(path).read_text() for path in arguments[:split]]
    databases = [json.loads(text) for text in texts]
    # Long files first, so that the cores finish together.
    files = sorted(arguments[split + 1 :], key=os.path.getsize, reverse=True)
    commands = {file: commands_for(file, databases) for file in files}
    skipped = [file for file in files if not commands[file]]
    for file in skipped:
        print(f"clang-tidy skipped {file}, which no build here compiles", file=sys.stderr)
    if len(skipped) == len(files):
        return "clang-tidy checked no file; see build/compile_commands.json"
    if skipped and "QOG_HAVE_CUDA" in texts[0]:
        return "even with CUDA no build compiles those files; add them to a target, or remove them"

    CACHE.mkdir(parents=True, exist_ok=True)
    for entry in CACHE.iterdir():
        if entry.stat().st_mtime < STARTED - KEPT_SECONDS:
            entry.unlink(missing_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(check, [each for file in files for each in commands[file]]))
    if "failed" in outcomes:
        return f"clang-tidy failed {outcomes.count('failed')} of {len(outcomes)} compilations"
    print(
        f"== clang-tidy passed {len(files) - len(skipped)} of {len(files)} files;",
        f"{outcomes.count('remembered')} of their {len(outcomes)} compilations had passed before",
        file=sys.stderr,
    )
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
