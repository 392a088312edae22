"""Moving through pictures and faces with the keyboard."""

from guise.gui.state.session import Session


def step_picture(session: Session, step: int) -> None:
    if session.current:
        index = session.pictures.index(session.current) + step
        session.show(session.pictures[min(max(index, 0), len(session.pictures) - 1)])


def step_face(session: Session, step: int) -> None:
    """The picture's regions come after its faces."""
    if (picture := session.current) and (count := len(picture.edits) + len(picture.regions)):
        faces = [edit.face for edit in picture.edits]
        if session.region is not None:
            index = (len(faces) + session.region + step) % count
        else:
            index = (faces.index(session.selected) + step) % count if session.selected in faces else 0
        if index < len(faces):
            session.show(picture, faces[index])
        else:
            session.show_region(index - len(faces))


def next_to_review(session: Session) -> None:
    """Go to the next picture that needs a look, round past the end."""
    start = session.pictures.index(session.current) + 1 if session.current else 0
    for picture in session.pictures[start:] + session.pictures[:start]:
        if picture.needs_a_look:
            session.show(picture, next((edit.face for edit in picture.worries), None))
            return
