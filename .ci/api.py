"""Holds the public API against its record, `.ci/api.txt`, and sees that each operation has an example.

Usage: python3 .ci/api.py [--record], after `cargo doc --no-deps --features ndarray` and `cargo build`.
A line that is recorded and gone is a breaking change, unless the changelog's top section names its item in backticks,
as `Array::gather` or `eval --json`. `--record` adds new lines, and removes only those.
"""

import html
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
RECORD = ROOT / ".ci/api.txt"
CRATES = {"wavefold": "Cargo.toml", "wavefold_validation": "crates/validation/Cargo.toml"}
# These describe an array, and compute nothing.
NOT_OPERATIONS = ("shape", "size", "has_fixed_length")


def plain(markup: str) -> str:
    """The text of some of rustdoc's HTML, however it was wrapped."""
    markup = re.sub(r'<summary.*?</summary>|<a [^>]*class="tooltip".*?</a>', "", markup, flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</?div[^>]*>", " ", markup))).split())
    return re.sub(r"([(<]) |,? ?([)>])(?<!->)(?<! >)|,$", lambda found: found[1] or found[2] or "", text)


def lines_of(name: str, page: str) -> Iterator[str]:
    """One line for each thing on an item's page that a program could depend on."""
    page = page.split('id="blanket-implementations"')[0]
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL):
        text = plain(declaration).split(" // ")[0]
        # Only these can gain members without breaking anybody, and their members are listed below.
        grows = "non_exhaustive" in text or "private fields" in text or text.startswith("pub trait")
        yield f"{name}: {text.split(' {')[0] if grows else text}"
    for field in re.findall(r'class="structfield section-header".*?<code>(.*?)</code>', page, re.DOTALL):
        yield f"{name}: field {plain(field)}"
    within = ""
    for level, header in re.findall(r'<h([34]) class="code-header">(.*?)</h[34]>', page, re.DOTALL):
        text = plain(header)
        if level == "3":
            within = text
            if not re.search(r"impl\S* (!|Freeze|Unsafe|StructuralPartialEq|\w*UnwindSafe)", text):
                yield f"{name}: {text}"
        elif text.startswith(("pub", "type")) or not within.startswith("impl"):
            yield f"{name}: {within} {{ {text} }}"


def help_of(*command: str) -> str:
    return subprocess.check_output([ROOT / "target/debug/wavefold", *command, "--help"], text=True)


def current() -> Iterator[str]:
    for crate, manifest in CRATES.items():
        yield from (f"{crate}: feature {name}" for name in tomllib.loads((ROOT / manifest).read_text())["features"])
        folder = ROOT / "target/doc" / crate
        for link in re.findall(r'<li><a href="([^"#]+\.html)">', (folder / "all.html").read_text()):
            name = re.sub(r"\w+\.(\w+)\.html", r"\1", link).replace("/", "::")
            lines = lines_of(f"{crate}::{name}", (folder / link).read_text())
            # The rest of a type that is only re-exported is up to its own crate.
            yield from [next(lines)] if name in ("f16", "Complex") else lines
    for command in re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE):
        if command != "help":
            options = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", help_of(command), re.MULTILINE)
            yield from (f"program: {command} {name}" for names in options for name in names if name)


def without_examples() -> Iterator[str]:
    for name in ("Array", "Structs"):
        page = (ROOT / f"target/doc/wavefold/struct.{name}.html").read_text().split('id="trait-implementations"')[0]
        for section in page.split('<section id="method.')[1:]:
            method = section.split('"')[0]
            if method not in NOT_OPERATIONS and "example-wrap" not in section:
                yield f"{name}::{method}"


def owner_of(line: str) -> str:
    return line.split(": ")[0].split("::")[-1]


def item_of(line: str) -> str:
    """What the changelog calls the item that a line of the record describes."""
    path, text = line.split(": ", 1)
    if path == "program" or text.startswith("feature "):
        return text.removeprefix("feature ")
    member = re.search(r"^field (\w+)|^([A-Z]\w*)|^(?!pub ).*\{ (?:.*?\b(?:fn|const|type) )?(?!fn )(\w+)", text)
    if member:
        return f"{owner_of(line)}::{member[1] or member[2] or member[3]}"
    return text if text.startswith("impl") else owner_of(line)


def announced() -> set[str]:
    newest = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    return set(re.findall(r"`([^`]+)`", newest))


def main() -> int:
    now, recorded, named = set(current()), set(RECORD.read_text().splitlines()), announced()
    # A type that is gone takes its members along.
    removed = named - set(map(owner_of, now))
    recorded -= {line for line in recorded - now if item_of(line) in named or owner_of(line) in removed}
    if "--record" in sys.argv:
        recorded |= now
        RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded)))
    faults = [f"gone, with no `{item_of(line)}` in the changelog: {line}" for line in sorted(recorded - now)]
    faults += [f"not recorded (use --record): {line}" for line in sorted(now - recorded)]
    faults += [f"no example: {name}" for name in without_examples()]
    print(*faults, f"{len(now)} lines of API, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
