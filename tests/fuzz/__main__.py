"""`make fuzz`: feeds the parsers through Atheris for a bounded time, starting from the n8n captures."""

import argparse
import copy
import io
import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, suppress
from pathlib import Path

import atheris

with redirect_stderr(io.StringIO()), atheris.instrument_imports(include=["memory"]):
    from memory.engine.errors import Refusal
    from tests.fuzz.targets import TARGETS

CAPTURES = Path(__file__).resolve().parents[1] / "captures"
_WORDS = """null true [] {} "" 1e999 -0 NaN \\u0000 \\ud83d 9999999999999999999999 9999-12-31T23:59:59-23:59
0001-01-01T00:00:00+23:59 "messages": "role": "content": "toolCalls": "settings": "maxChars": "at": "kwargs": "error":
"tool_calls": "status": "type": "data": "usage": "profile": "tags": "id": <think> a[0][b]= ;base64,"""
_ODD_VALUES = [None, True, -1, 10**30, 1e308, "", "\0\ud83d", "{", [], {}, [None], [[]], [{}], {"": None}]


def starting_points(name):
    for path in sorted(CAPTURES.iterdir()):
        if name == "import_file" and path.name.startswith(("execution", "postgres", "redis")):
            text = path.read_text()
            yield text if path.suffix == ".csv" else json.dumps(json.loads(text), separators=(",", ":"))
        elif name in ("payload", "tool_output") and path.name.startswith("agent-output"):
            output = json.loads(path.read_text())
            output = output[0] if isinstance(output, list) else output
            steps = output.get("intermediateSteps", [])
            yield from [json.dumps(output)] if name == "payload" else (step["observation"] for step in steps)
    yield 'session,time,role,text\n1,02/03/2026 10:00,user,"Olá"\n1,02/03/2026 10:01,assistant,# Oi bk_123\n'
    yield '{"messages":[{"role":"user","content":"Olá"}],"at":"2026-03-02T10:00:00Z","settings":{"maxChars":500}}'


def mutate(data, most_bytes, seed):
    """Half the time, changes one value of a JSON document and keeps it whole: most changes of bytes only break it."""
    chance = random.Random(seed)
    with suppress(ValueError, RecursionError):
        if chance.random() < 0.5:
            document = [json.loads(data)]
            places = list(_places(document))
            (parent, key), (other, other_key) = chance.choice(places), chance.choice(places)
            parent[key] = copy.deepcopy(chance.choice([*_ODD_VALUES, other[other_key], [parent[key]]]))
            return json.dumps(document[0], separators=(",", ":")).encode()[:most_bytes]
    return atheris.Mutate(data, most_bytes)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def fuzz(name, seconds, folder):
    corpus, words = folder / "corpus", folder / "words"
    corpus.mkdir()
    for number, text in enumerate(starting_points(name)):
        (corpus / str(number)).write_text(text)
    words.write_text("".join('"' + "".join(f"\\x{b:02x}" for b in word.encode()) + '"\n' for word in _WORDS.split()))

    def run(data):
        with suppress(Refusal):
            TARGETS[name](data)

    flags = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=1000", "-max_len=30000", f"-dict={words}"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags, f"-artifact_prefix={tempfile.gettempdir()}/{name}-"],
        run,
        custom_mutator=mutate,
    )
    atheris.Fuzz()


def check_patterns():
    import django

    from tests.fuzz.patterns import outgrowing

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for name, text, seconds in outgrowing():
        print(f"{name} takes {seconds:.2f} s on 16,000 characters of {text!r}. Its callers must cut the text short.")


def main():
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("targets", nargs="*", default=[*TARGETS, "patterns"])
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        fuzz(options.targets[0], options.seconds, options.folder)
    failed = False
    for name in options.targets:
        if name == "patterns":
            check_patterns()
            continue
        # libFuzzer ends the process, so each target gets its own.
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "tests.fuzz", name, "--seconds", str(options.seconds), "--folder", folder]
            done = subprocess.run(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
            )
        print(f"{name}:", *done.stdout.splitlines()[-40 if done.returncode else -1 :], sep="\n  ", flush=True)
        failed |= done.returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
