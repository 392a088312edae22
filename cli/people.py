"""`guise people`: list, correct or delete the registry behind a key's pseudonyms."""

import argparse
import json
from pathlib import Path

from guise.cli import console
from guise.keys import KeyFile, delete_people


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
    rename = action("rename", "give someone the id, and so the face, that they have in a table")
    rename.add_argument("person", metavar="ID")
    rename.add_argument("name", metavar="NAME")
    action("forget", "remove people").add_argument("people", nargs="+", metavar="ID")
    action("delete", "remove the whole registry; the key stays")


def run(args: argparse.Namespace) -> int:
    if args.action == "delete":
        for path in delete_people(args.key_file):
            console.say(f"Deleted {path}.")
        return console.OK
    if args.action == "list":
        _list(KeyFile(args.key_file), as_json=args.json)
        return console.OK
    with KeyFile(args.key_file).correcting_people() as registry:
        if args.action == "merge":
            for other in args.others:
                registry.merge(other, args.kept)
            done = f"Merged into {args.kept}. Alter the pictures again to apply this."
        elif args.action == "move":
            done = f"Moved to {registry.move(args.faces, args.to)}. Alter the pictures again to apply this."
        elif args.action == "rename":
            registry.rename(args.person, args.name)
            done = f"Renamed to {args.name}. Alter the pictures again to apply this."
        else:
            for person in args.people:
                registry.forget(person)
            done = f"Forgot {', '.join(args.people)}."
    console.say(done)
    return console.OK


def _list(key: KeyFile, *, as_json: bool) -> None:
    registry = key.people()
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
        console.say(person, *(f"{each.serial:>7}  {each.picture}, face {each.number}" for each in records))
