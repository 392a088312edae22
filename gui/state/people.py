"""Who is in the open pictures: those whom the user has confirmed, and the recogniser's guess at the rest."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from guise import Face
from guise.gui.state.picture import Edit, Placed


@dataclass(frozen=True, eq=False)
class Person:
    """`number` is their place among the session's names, or None while they are only a guess."""

    number: int | None
    name: str
    faces: list[Placed]


def key_of(edit: Edit, groups: Mapping[Face, int]) -> Hashable:
    """What the faces of one person share. A guess never joins a face to someone who is confirmed."""
    if edit.person is not None:
        return edit.person
    return ("guess", groups[edit.face]) if edit.face in groups else edit.face


def best_of(faces: list[Placed]) -> Placed:
    """The one that shows a person most clearly."""
    return max(faces, key=lambda each: (not each[1].face.problem, each[1].face.box[3]))


def people_among(
    faces: Sequence[Placed], groups: Mapping[Face, int], names: Sequence[str]
) -> dict[Hashable, Person]:
    """By their keys: the named first, then those who are seen most, then the largest."""
    people: dict[Hashable, Person] = {}
    for face in faces:
        if (key := key_of(edit := face[1], groups)) not in people:
            people[key] = Person(edit.person, "" if edit.person is None else names[edit.person], [])
        people[key].faces.append(face)
    return dict(sorted(people.items(), key=lambda each: _prominence(each[1])))


def _prominence(person: Person) -> tuple[bool, int, bool, float]:
    face = person.faces[0][1].face
    return not person.name, -len(person.faces), face.doubtful, -face.box[3]
