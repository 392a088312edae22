"""Moving through pictures and faces with the keyboard."""

from guise.gui.state.session import Session


def step_picture(session: Session, step: int) -> None:
    if session.current:
        index = session.pictures.index(session.current) + step
        session.show(session.pictures[min(max(index, 0), len(session.pictures) - 1)])


def step_face(session: Session, step: int) -> None:
    if session.current and (faces := [edit.face for edit in session.current.edits]):
        index = faces.index(session.selected) + step if session.selected in faces else 0
        session.show(session.current, faces[index % len(faces)])


def next_to_review(session: Session) -> bool:
    """Go to the next picture that needs a look, round past the end. False if there is none."""
    start = session.pictures.index(session.current) + 1 if session.current else 0
    for picture in session.pictures[start:] + session.pictures[:start]:
        if picture.needs_a_look:
            session.show(picture, next((edit.face for edit in picture.edits if edit.to_review), None))
            return True
    return False
