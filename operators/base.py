"""What all the operators share."""

import time
from collections.abc import Generator
from typing import Any

import bpy
from bpy.types import Context, Event, Object, Operator, SpaceView3D

from ..scene.data.stipple import is_stipple
from ..scene.playback import compiling, live, main_loop
from ..scene.playback.status import COMPILING, cause_of
from ..solver.backend import kernel_cache

Steps = Generator[float, None, None]


class Reporting(Operator):
    """Turns an error in `run` into a message."""

    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        # A script reads the dots next. Menus, search and redo can let them follow.
        options = self.options
        by_hand = options.is_invoke or options.is_repeat or options.is_repeat_last
        self.patient = bpy.app.background or not by_hand
        try:
            self.run(context)
        except Exception as error:
            return self.fail(error)
        if not self.patient:  # or the frame change that follows a first stipple seems a script's
            main_loop.watch()
        return {"FINISHED"}

    def fail(self, error: Exception) -> set[str]:
        self.report({"ERROR"}, cause_of(error))
        return {"CANCELLED"}


class OnStipple(Reporting):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a stipple first")
        return is_stipple(context.object)


class Stepping(OnStipple):
    """Long work: with progress and Esc from the interface, and in one go from a script."""

    def steps(self, context: Context) -> Steps:
        raise NotImplementedError

    def run(self, context: Context) -> None:
        for _ in self.steps(context):
            pass

    def execute(self, context: Context) -> set[str]:
        if not self.options.is_invoke or bpy.app.background:
            return super().execute(context)
        live.stop()
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = self.steps(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show(context, 0)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Other input is swallowed, so that nothing changes under the work."""
        if event.type == "ESC":
            self.cancel(context)
            self.report({"WARNING"}, f"{self.bl_label} was cancelled. Nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        deadline = time.perf_counter() + live.SLICE
        try:
            for progress in self._steps:
                if time.perf_counter() > deadline:
                    self._show(context, progress)
                    return {"RUNNING_MODAL"}
        except Exception as error:
            self.cancel(context)
            return self.fail(error)
        self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        live.resume()

    def _show(self, context: Context, progress: float) -> None:
        label = COMPILING if compiling.is_under_way() else self.bl_label

        def draw(header: Any, context: Context) -> None:
            header.layout.progress(factor=progress, text=f"{progress:.0%}")
            header.layout.label(text=f"{label}. Esc cancels")

        context.workspace.status_text_set(draw)


def announce_compiling(context: Context) -> None:
    """Puts the message on screen before the compiler blocks it."""
    if kernel_cache.is_warm():
        return
    print(f"Flowing Stipple: {COMPILING}", flush=True)
    if not bpy.app.background and context.window:
        context.workspace.status_text_set(f"Flowing Stipple: {COMPILING}")
        context.window.cursor_set("WAIT")
        bpy.ops.wm.redraw_timer(type="DRAW_WIN_SWAP", iterations=1)
        context.workspace.status_text_set(None)


def select_only(context: Context, obj: Object) -> None:
    for other in context.selected_objects:
        other.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj


def viewport_of(context: Context) -> SpaceView3D | None:
    """Ask before `announce_compiling`, whose redraw takes the area out of the context."""
    return context.space_data if context.area and context.area.type == "VIEW_3D" else None
