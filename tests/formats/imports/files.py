import io
import json
from dataclasses import dataclass
from pathlib import Path

from memory.engine.requests.turns import read_save
from memory.formats.imports.reading import read_file
from memory.formats.imports.results import Options

CAPTURES = Path(__file__).parents[2] / "captures"


@dataclass
class Read:
    format: str
    bodies: list
    skips: list
    notes: list

    @property
    def saves(self):
        return [read_save(body, max_calls=1000) for body in self.bodies]

    @property
    def talk(self):
        return [(save.address.thread.thread_id, save.exchange.input, save.exchange.output) for save in self.saves]


def capture(name):
    return json.loads((CAPTURES / name).read_text())


def read(content, **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with read_file(file, Options(**options)) as reading:
        bodies = [turn.body for turn in reading.spool.turns()]
        return Read(reading.format, bodies, reading.report.skipped.entries, reading.report.notes.entries)
