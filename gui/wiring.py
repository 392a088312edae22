"""What each command and each view of the main window sets off."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence, QShortcut

from guise.gui.dialogs import about
from guise.gui.flows import keyed, models, opening, presets, projects, schemes, sparing
from guise.gui.state import editing, navigation, regions, review
from guise.gui.theme import THEMES, apply_theme
from guise.gui.window import MainWindow

_ZOOM_STEP = 1.4


def connect(window: MainWindow) -> None:
    _connect_commands(window)
    _connect_views(window)


def _connect_commands(window: MainWindow) -> None:
    commands, context, session, canvas = window.commands, window.context, window.session, window.editor.canvas
    steps: dict[QAction, Callable[[], object]] = {
        commands.open: window.opener.choose_files,
        commands.open_folder: window.opener.choose_folder,
        commands.sample: partial(window.opener.open, [opening.SAMPLE]),
        commands.paste: window.opener.paste,
        commands.camera: window.video.show_camera,
        commands.recover: partial(_recover, window),
        commands.save: partial(projects.save, context),
        commands.save_as: partial(projects.save, context, rename=True),
        commands.export: partial(window.exporter.export, everything=False),
        commands.clear_cache: window.video.clear_analyses,
        commands.export_all: partial(window.exporter.export, everything=True),
        commands.restore: partial(keyed.restore_export, context),
        commands.close: partial(_close_current, window),
        commands.close_all: partial(projects.close_all, context),
        commands.quit: window.close,
        commands.undo: session.undo,
        commands.redo: session.redo,
        commands.another: window.controls.another_face,
        commands.reset: window.controls.reset,
        **{action: partial(window.editor.take_tool, tool) for tool, action in commands.tools.items()},
        commands.confirm: partial(review.settle, session, is_face=True),
        commands.dismiss: partial(_delete, window),
        commands.adult: partial(editing.alter_children, session),
        commands.figures: partial(_show_figures, window),
        commands.cover: partial(editing.toggle, session, "cover"),
        commands.next_face: partial(navigation.step_face, session, 1),
        commands.previous_face: partial(navigation.step_face, session, -1),
        commands.review: partial(navigation.next_to_review, session),
        commands.spare: partial(sparing.toggle, context),
        commands.spare_person: partial(sparing.spare_selected_person, context),
        commands.spare_photo: window.controls.spare_from_photo,
        commands.proportions: partial(schemes.choose_proportions, context),
        commands.people: partial(keyed.edit_registry, context),
        commands.zoom_in: partial(canvas.zoom_by, _ZOOM_STEP),
        commands.zoom_out: partial(canvas.zoom_by, 1 / _ZOOM_STEP),
        commands.fit: canvas.fit,
        commands.zoom_face: window.editor.zoom_to_face,
        commands.next_picture: partial(navigation.step_picture, session, 1),
        commands.previous_picture: partial(navigation.step_picture, session, -1),
        commands.outlines: window.refresh,
        commands.landmarks: window.refresh,
        commands.side_panel: window.refresh,
        commands.semantic: partial(models.show_semantic_faces, context),
        commands.load_model: partial(models.choose_model, context),
        commands.shipped_model: partial(models.use_model, context, None),
        commands.download: partial(models.download, context),
        commands.keys: partial(about.show_keys, window, commands.findChildren(QAction)),
        commands.about: partial(about.show_about, window),
    }
    for action, step in steps.items():
        action.triggered.connect(
            lambda _=False, action=action, step=step: context.guarded(window.video.step_for(action) or step)
        )


def _connect_views(window: MainWindow) -> None:
    commands, context, tools, canvas = window.commands, window.context, window.tools, window.editor.canvas
    commands.recent.aboutToShow.connect(partial(window.opener.fill_recent, commands.recent))
    commands.presets.aboutToShow.connect(
        partial(presets.fill_menu, commands.presets, context, window.controls)
    )
    commands.view.chosen.connect(partial(_choose_view, window))
    commands.theme.chosen.connect(partial(_show_theme, window))
    commands.matcher.chosen.connect(partial(context.guarded, models.choose_matcher, context, "matcher"))
    commands.device.chosen.connect(partial(context.guarded, models.choose_matcher, context, "device"))
    commands.theme.show_value(window.preferences.choice("theme", THEMES))
    window.toolbar.views.chosen.connect(partial(_choose_view, window))
    window.toolbar.compare.pressed.connect(partial(window.compare, True))
    window.toolbar.compare.released.connect(partial(window.compare, False))
    # A shortcut, since a list that has the focus would take the letter for a search.
    QShortcut(QKeySequence("C"), window, partial(window.compare, True)).setAutoRepeat(False)
    window.editor.filmstrip.removal_wanted.connect(commands.close.trigger)
    canvas.box_drawn.connect(window.loader.add_face)
    commands.page.chosen.connect(window.session.set_page)
    window.toolbar.pages.chosen.connect(window.session.set_page)
    window.sidebar.identity.choose.clicked.connect(lambda: _choose_face(window))
    window.people_view.split_wanted.connect(partial(context.guarded, keyed.split_person, context))
    window.sheet.message.connect(context.say)
    tools.model_failed.connect(partial(models.report_failure, context))


def _delete(window: MainWindow) -> None:
    if window.session.region is None:
        review.settle(window.session, is_face=False)
        if window.sheet.isVisible():
            window.sheet.go_on()
    else:
        regions.remove(window.session)


def _choose_face(window: MainWindow) -> None:
    if window.session.page == "people":
        window.session.set_page("pictures")
    window.commands.choose.trigger()


def _show_figures(window: MainWindow) -> None:
    window.commands.side_panel.setChecked(True)
    window.side_panel.setCurrentWidget(window.scores)
    window.scores.show_details()
    window.session.set_page("pictures")
    window.refresh()


def _choose_view(window: MainWindow, view: str) -> None:
    window.preferences.set("view", view)
    window.show_view()


def _show_theme(window: MainWindow, theme: str) -> None:
    window.preferences.set("theme", theme)
    apply_theme(theme)


def _close_current(window: MainWindow) -> None:
    if window.video.title:
        window.video.show_file(None)
    elif len(window.session.pictures) == 1:
        projects.close_all(window.context)
    elif window.session.current:
        window.session.remove(window.session.current)


def _recover(window: MainWindow) -> None:
    """Take over the newest work that a crash left behind."""
    for path in window.autosave.abandoned()[:1]:
        window.opener.open_project(path, recovered=True)
        if window.keep_work():
            path.unlink()
    window.commands.recover.setVisible(bool(window.autosave.abandoned()))
