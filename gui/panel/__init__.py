"""The side panel: what a recognition system gets from the selected face."""

from guise.gui.panel.panel import ScorePanel

__all__ = ["ScorePanel"]
