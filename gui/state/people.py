"""Who is in the open pictures: those whom the user has confirmed, and the recogniser's guess at the rest."""

from collections.abc import Hashable
from dataclasses import dataclass

from guise.gui.state.picture import Edit, Placed
from guise.gui.state.session import Session


@dataclass(frozen=True, eq=False)
class Person:
    """`number` is their place among the session's names, or None while they are only a guess."""

    key: Hashable
    number: int | None
    name: str
    faces: list[Placed]


def person_of(session: Session, edit: Edit) -> Hashable:
    """What the faces of one person share. A guess never joins a face to someone who is confirmed."""
    if edit.person is not None:
        return edit.person
    return ("guess", session.groups[edit.face]) if edit.face in session.groups else edit.face


def name_of(session: Session, edit: Edit) -> str:
    return "" if edit.person is None else session.names[edit.person]


def best_of(faces: list[Placed]) -> Placed:
    """The one that shows a person most clearly."""
    return max(faces, key=lambda each: (not each[1].face.problem, each[1].face.box[3]))


def everyone(session: Session) -> list[Person]:
    """The named first, then those who are seen most, then the largest."""
    people: dict[Hashable, Person] = {}
    for picture, edit in session.faces:
        if (key := person_of(session, edit)) not in people:
            people[key] = Person(key, edit.person, name_of(session, edit), [])
        people[key].faces.append((picture, edit))
    return sorted(people.values(), key=_prominence)


def _prominence(person: Person) -> tuple[bool, int, bool, float]:
    face = person.faces[0][1].face
    return not person.name, -len(person.faces), face.doubtful, -face.box[3]
