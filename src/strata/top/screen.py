"""The live view, and its keys."""

import contextlib
import curses
import os
import time
from dataclasses import dataclass

from rich.cells import set_cell_size

from strata.system.errors import StrataError
from strata.system.text import printable
from strata.top import view
from strata.top.monitor import Monitor, Snapshot

_HELP = "q quit   < > sort   / filter   arrows scroll"
_ESCAPE = "\x1b"
_PAGE = 20
_SCROLLS: dict[int | str, int] = {
    curses.KEY_UP: -1,
    curses.KEY_DOWN: 1,
    curses.KEY_PPAGE: -_PAGE,
    curses.KEY_NPAGE: _PAGE,
}


@dataclass
class Choices:
    sort: str
    filter: str
    first_row: int = 0
    typing: bool = False
    quit: bool = False

    def press(self, key: int | str) -> None:
        if key in _SCROLLS:
            self.first_row = max(0, self.first_row + _SCROLLS[key])
        elif key == _ESCAPE:
            self.filter, self.typing = "", False
        elif self.typing:
            self._type(key)
        elif key in ("<", ">"):
            keys = list(view.SORT_KEYS)
            self.sort = keys[(keys.index(self.sort) + (1 if key == ">" else -1)) % len(keys)]
        else:
            self.typing, self.quit = key == "/", key == "q"

    def _type(self, key: int | str) -> None:
        if key in ("\n", curses.KEY_ENTER):
            self.typing = False
        elif key in ("\x7f", "\b", curses.KEY_BACKSPACE):
            self.filter = self.filter[:-1]
        elif isinstance(key, str) and key.isprintable():
            self.filter += key


def show(monitor: Monitor, interval: float, choices: Choices) -> None:
    try:
        # initscr() would end the process on an unknown terminal.
        curses.setupterm()
    except curses.error as error:
        raise StrataError(f"cannot use this terminal ({error}): set TERM, or use --once") from error
    with contextlib.suppress(KeyboardInterrupt):
        curses.wrapper(_loop, monitor, interval, choices)


def _loop(window: curses.window, monitor: Monitor, interval: float, choices: Choices) -> None:
    # Not every terminal has colours to leave alone.
    with contextlib.suppress(curses.error):
        curses.use_default_colors()
    curses.set_escdelay(50)
    while not choices.quit:
        snapshot = monitor.sample()
        due = time.monotonic() + interval
        while not choices.quit and time.monotonic() < due:
            _draw(window, snapshot, choices)
            window.timeout(max(1, round(1000 * (due - time.monotonic())) + 1))
            # This is how it reports that no key came.
            with contextlib.suppress(curses.error):
                choices.press(window.get_wch())
            if not os.isatty(0):  # It has hung up.
                return


def _draw(window: curses.window, snapshot: Snapshot, choices: Choices) -> None:
    height, width = window.getmaxyx()
    # curses refuses the last cell of the screen.
    width = max(1, width - 1)
    rows = view.choose(snapshot.rows, choices.sort, choices.filter)
    lines = view.heading(snapshot, len(rows), choices.sort)
    headings = range(len(lines), len(lines) + 2)
    room = max(1, height - headings.stop - 1)
    choices.first_row = min(choices.first_row, max(0, len(rows) - room))
    lines += view.table(rows[choices.first_row :][:room], snapshot.windows, width)

    status = f"filter: {printable(choices.filter)}"
    if not choices.typing:
        status = f"{status}   {_HELP}" if choices.filter else _HELP
    window.erase()
    for y, line in [*enumerate(lines[: height - 1]), (height - 1, status)]:
        style = curses.A_REVERSE if y in headings else curses.A_NORMAL
        # The terminal may have shrunk since it was measured.
        with contextlib.suppress(curses.error):
            window.addstr(y, 0, set_cell_size(line, width), style)
    window.move(height - 1, min(len(status), width))
    window.refresh()
