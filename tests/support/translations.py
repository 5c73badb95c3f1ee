"""Keeps the Portuguese catalogue in step with the source, with no gettext programs installed.

    python -m tests.support.translations

adds new strings to django.po, drops those that are gone, compiles django.mo, and lists what has yet to be translated.
The compiled file is committed, so that an install from a git URL has it.
"""

import ast
import re
from pathlib import Path

import polib
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parents[2]
CATALOGUE = ROOT / "memory/locale/pt_BR/LC_MESSAGES/django.po"
METADATA = {
    "Language": "pt_BR",
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "8bit",
    "Plural-Forms": "nplurals=2; plural=(n > 1);",
}
# What each marking function takes first.
ARGUMENTS = {
    **dict.fromkeys(("_", "gettext", "gettext_lazy", "gettext_noop"), ("msgid",)),
    **dict.fromkeys(("ngettext", "ngettext_lazy"), ("msgid", "msgid_plural")),
    **dict.fromkeys(("pgettext", "pgettext_lazy"), ("msgctxt", "msgid")),
    "npgettext": ("msgctxt", "msgid", "msgid_plural"),
}
STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
CALL = re.compile(rf"\b(?:{'|'.join(ARGUMENTS)})\({STRING}(?:, ?{STRING})*(?:, ?count)?\)")


def marked_strings():
    """An empty entry for each marked string, by its context and its text."""
    sources = [path.read_text() for path in sorted((ROOT / "memory").rglob("*.py"))]
    for path in sorted((ROOT / "templates").rglob("*.html")):
        sources += CALL.findall(templatize(path.read_text(), origin=str(path)))
    entries = {}
    for source in sources:
        for parts in _marked_in(source):
            entry = entries.setdefault((parts.get("msgctxt"), parts["msgid"]), polib.POEntry(**parts))
            if "msgid_plural" in parts:
                entry.msgid_plural, entry.msgstr_plural = parts["msgid_plural"], {0: "", 1: ""}
    return entries


def _marked_in(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            names = ARGUMENTS.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None), ())
            texts = [argument.value for argument in call.args[: len(names)] if isinstance(argument, ast.Constant)]
            if names and len(texts) == len(names) and all(texts):
                yield dict(zip(names, texts, strict=True))


def read_catalogue():
    return polib.pofile(str(CATALOGUE), wrapwidth=0)


def updated_catalogue():
    known = {(entry.msgctxt, entry.msgid): entry for entry in read_catalogue()}
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.header, catalogue.metadata = "Brazilian Portuguese, translated by a language model.", METADATA
    for name, entry in sorted(marked_strings().items(), key=lambda item: (item[0][1], item[0][0] or "")):
        still_fits = name in known and known[name].msgid_plural == entry.msgid_plural
        catalogue.append(known[name] if still_fits else entry)
    return catalogue


def write(catalogue):
    catalogue.save(str(CATALOGUE))
    catalogue.save_as_mofile(str(CATALOGUE.with_suffix(".mo")))


if __name__ == "__main__":
    write(updated := updated_catalogue())
    for missing in updated.untranslated_entries():
        print(f"Not translated: {missing.msgid}")
