import subprocess
import sys

PROGRAM = """
from PySide6.QtGui import QFileOpenEvent
from guise.gui import app
from guise.gui.flows.opening import Opener
from guise.gui.work.tools import Tools

def post(*names):
    for name in names:
        application.postEvent(application, QFileOpenEvent(name))

def opened(self, paths):
    print(*paths, sep="+")
    application.quit() if "later.jpg" in map(str, paths) else post("later.jpg", "too.jpg")

application = app.make_application()
app.make_application, Opener.open, Tools.load_model = lambda: application, opened, lambda *_: None
post("cold.jpg")
app.main()
"""


def test_open_with_on_a_mac_reaches_the_window_on_a_cold_start_and_later():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, timeout=300)
    assert printed.split("\n")[:2] == ["cold.jpg", "later.jpg+too.jpg"]
