"""Steps a timeline in another process, so that no pass of any feature holds up an interface.

Blender supports no threads of an add-on's own. The worker gets a state and the latest frame inputs,
and asks for any others, and for pixels that only this process has. Its frames have the same bits.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from .animation.state import State
from .backend import helpers, kernel_cache
from .backend.link import Link
from .backend.memo import Memo
from .model.dots import Dots
from .model.inputs.frame_input import InputAt
from .model.work import Work, finished
from .timeline import stepped

RECENT = 48  # frame inputs that are sent unasked
POLL = 0.0002, 0.003  # seconds between looks for an answer: at first, and in a long wait
STOP = "stop"  # a file, for as long as nobody wants the frame that is under way


class Worker:
    """It starts on first use, and does one frame at a time: a new one cancels the last."""

    def __init__(self) -> None:
        self.last_used = 0.0
        self._process: helpers.Helper | None = None
        self._has_failed = False
        self._talk: Generator[None, None, Any] | None = None
        self._input_at: InputAt | None = None  # of the frame that is wanted
        self._shots: WeakKeyDictionary[Memo, int] = WeakKeyDictionary()
        self._numbers = count()

    def stepped(
        self, number: int, input_at: InputAt, before: State | None, memo: Memo
    ) -> Work[tuple[State, Dots]]:
        """As the timeline's. What fails there is done here, where any error is then raised."""
        while self._is_running():
            self._cancel()
            if self._talk:  # a cancelled frame's, which ends at the worker's next pause
                self._listen()
                yield
                continue
            shot = self._shots.setdefault(memo, next(self._numbers))
            inputs = {k: input_at(k) for k in (0, *range(max(number - RECENT, 0), number + 1))}
            request = shot, set(self._shots.values()), number, inputs, before
            self._input_at, self._talk = input_at, self._talked(request)
            try:
                while self._input_at is input_at:
                    if (answer := self._listen()) or not self._talk:
                        break
                    yield
                else:
                    continue
            finally:
                if self._input_at is input_at:
                    self._cancel()
            if not answer:
                break
            return answer
        return (yield from stepped(number, input_at, before, memo))

    def end(self) -> None:
        if self._process:
            helpers.end(self._process)
            self._talk = None
            self._folder.cleanup()
        self._process = self._input_at = None

    def _is_running(self) -> bool:
        if not (self._process or self._has_failed):
            with suppress(OSError):
                self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
                self._link = Link(Path(self._folder.name), 0)
                self._process = helpers.start("solver.worker", self._folder.name, threaded=True)
            self._has_failed = not self._process
        return not self._has_failed

    def _cancel(self) -> None:
        if self._talk and self._input_at:
            with suppress(OSError):
                Path(self._folder.name, STOP).touch()
        self._input_at = None

    def _listen(self) -> tuple[State, Dots] | None:
        assert self._talk
        self.last_used = time.monotonic()
        try:
            next(self._talk)
        except StopIteration as done:
            self._talk = None
            answer: tuple[State, Dots] | None = done.value
            return answer
        except Exception:  # the worker has died, or its disk is full
            self._has_failed = True
            self.end()
        return None

    def _talked(self, message: Any) -> Work[Any]:
        process, link = self._process, self._link
        assert process and process.stdin
        Path(self._folder.name, STOP).unlink(missing_ok=True)
        while True:
            yield from link.send(message)
            process.stdin.write(b".")
            process.stdin.flush()
            pause = POLL[0]
            while not link.has_mail():
                if process.poll() is not None:
                    raise ChildProcessError
                time.sleep(pause := min(1.05 * pause, POLL[1]))
                yield
            is_question, content = yield from link.receive()
            if not is_question:
                return content
            message = None
            if self._input_at:
                with suppress(Exception):  # the frame then fails there
                    message = self._input_at(content) if isinstance(content, int) else content()


class _Server:
    """The worker's own end."""

    def __init__(self, folder: Path) -> None:
        self._link, self._stop = Link(folder, 1, self._asked), folder / STOP
        self._shots: dict[int, tuple[Memo, Any]] = {}  # with what the next request will name

    def serve(self) -> None:
        while True:
            finished(self._link.send((False, self._answer(*self._next_message()))))

    def _answer(
        self, shot: int, shots: set[int], number: int, inputs: dict[int, Any], before: State | None
    ) -> tuple[State, Dots] | None:
        memo = self._shots[shot][0] if shot in self._shots else Memo()
        self._shots = {k: kept for k, kept in self._shots.items() if k in shots}
        self._shots[shot] = memo, (inputs, before)
        input_at = cache(lambda k: inputs[k] if k in inputs else self._asked(k))
        work = stepped(number, input_at, before, memo)
        try:
            while not self._stop.exists():
                next(work)
        except StopIteration as done:
            answer: tuple[State, Dots] = done.value
            self._shots[shot] = memo, (inputs, answer)
            return answer
        except Exception:
            pass
        return None

    def _asked(self, question: Any) -> Any:
        finished(self._link.send((True, question)))
        if (answer := self._next_message()) is None:
            raise InterruptedError
        return answer

    def _next_message(self) -> Any:
        if not sys.stdin.buffer.read(1):  # Blender has gone
            shutil.rmtree(self._stop.parent, ignore_errors=True)
            sys.exit()
        return finished(self._link.receive())


if __name__ == "__main__":
    kernel_cache.use_folder(sys.argv[1])
    _Server(Path(sys.argv[2])).serve()
