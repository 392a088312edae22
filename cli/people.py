"""`guise people`: list, correct or delete the registry behind a key's pseudonyms."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from guise.cli import console

if TYPE_CHECKING:
    from guise.core.schemes.registry import Registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary)
        added.add_argument("--key-file", type=Path, required=True, metavar="FILE", help="the registry's key")
        return added

    action("list", "show each person's id and numbered faces").add_argument("--json", action="store_true")
    merge = action("merge", "say that several ids are one person, who keeps the first one's face")
    merge.add_argument("kept", metavar="ID")
    merge.add_argument("others", nargs="+", metavar="OTHER")
    move = action("move", "say that faces belong to someone else")
    move.add_argument("faces", nargs="+", type=int, metavar="FACE", help="numbers from the list")
    move.add_argument("--to", metavar="ID", help="default: a new person")
    action("forget", "remove people").add_argument("people", nargs="+", metavar="ID")
    action("delete", "remove the whole registry; the key stays")


def run(args: argparse.Namespace) -> int:
    from guise.core.schemes.keys import load_key
    from guise.core.schemes.registry import (
        delete_registry,
        find_registry,
        open_registry,
        read_registry,
        registry_files,
    )

    if args.action == "delete":
        for path in registry_files(args.key_file):
            delete_registry(path)
            print(f"Deleted {console.printable(path)}.")
        return console.OK
    path = find_registry(args.key_file, key := load_key(args.key_file))
    if args.action == "list":
        _list(read_registry(path, key), as_json=args.json)
        return console.OK
    with open_registry(path, key) as registry:
        if args.action == "merge":
            for other in args.others:
                registry.merge(other, args.kept)
            done = f"Merged into {args.kept}. Alter the pictures again to apply this."
        elif args.action == "move":
            done = f"Moved to {registry.move(args.faces, args.to)}. Alter the pictures again to apply this."
        else:
            for person in args.people:
                registry.forget(person)
            done = f"Forgot {', '.join(args.people)}."
    print(console.printable(done))
    return console.OK


def _list(registry: "Registry", *, as_json: bool) -> None:
    if as_json:
        people = [
            {
                "id": person,
                "faces": [{"number": r.serial, "input": r.picture, "face": r.number} for r in records],
            }
            for person, records in registry.people.items()
        ]
        print(json.dumps({"version": 1, "people": people}, indent=2))
        return
    if not registry.records:
        print("Nobody has been seen under this key.")
    for person, records in registry.people.items():
        print(console.printable(person))
        for record in records:
            print(f"{record.serial:>7}  {console.printable(record.picture)}, face {record.number}")
