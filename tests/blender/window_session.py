"""Runs inside a Blender window: draws every panel, jumps, renders and bakes as a user would."""

import os
import sys
import traceback
from functools import partial

import bpy

PACKAGE = "bl_ext.user_default.flowing_stipple"


def session():
    context, scene = bpy.context, bpy.context.scene
    window, obj = context.window_manager.windows[0], context.view_layer.objects.active
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    statuses = sys.modules[f"{PACKAGE}.scene.playback.status"].statuses

    while obj.session_uid not in sys.modules[f"{PACKAGE}.scene.playback.player"].players:
        yield  # opening the file is enough to bring it to life

    scene.render.filepath, obj.flowing_stipple.draft = sys.argv[-1], 30
    context.preferences.view.render_display_type = "NONE"
    with context.temp_override(window=window, area=area):
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    while bpy.app.is_job_running("RENDER"):
        yield
    yield
    assert len(obj.data.vertices) == 300, "the draft is back"

    yield from fills_and_sketches(scene, obj, statuses)
    scene.frame_current = 100_000
    while not statuses:
        yield
    assert bpy.ops.flowing_stipple.stop() >= {"FINISHED"}
    yield from only_scripts_wait(window, obj, statuses)
    scene.frame_current = 2
    while statuses:
        yield

    with context.temp_override(window=window, area=area):
        assert bpy.ops.flowing_stipple.bake("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    while window.modal_operators:
        yield
    assert "Stipple Bake" in obj.modifiers

    props = obj.flowing_stipple
    props.inks, props.method, props.outline = "palette", "classic", True
    props.morph.add()
    props.mask_image = bpy.data.images.new("Footage", 1, 1)
    props.mask_image.source = "SEQUENCE"
    panels, drawn = sys.modules[f"{PACKAGE}.ui.panels"].CLASSES, set()
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_options, panel.bl_category = set(), "Item"
        panel.draw = recording(panel.draw, drawn)
        bpy.utils.register_class(panel)
    area.spaces.active.show_region_ui = True
    while drawn != set(panels):
        if drawn:  # the mask is under Reveal or under Motion, never both
            props.mask_limits = "flow" if props.mask_limits == "hold" else "hold"
        area.tag_redraw()
        yield
    print("Session complete", flush=True)
    os._exit(0)


def fills_and_sketches(scene, obj, statuses):
    fill_ahead = sys.modules[f"{PACKAGE}.scene.playback.fill_ahead"]
    player = sys.modules[f"{PACKAGE}.scene.playback.player"].player_of(obj)
    fill_ahead.LONGEST_LAG = 1e6  # on however busy a machine
    last, scene.frame_end = scene.frame_end, 40
    scene.frame_current = 3
    while fill_ahead.cached_spans(scene) != [(1, 40)]:
        yield
    assert sys.modules[f"{PACKAGE}.scene.playback.working"]._worker._process, "by the worker"
    scene.frame_end, scene.frame_current = last, 50_000
    while not player.sketcher.shown:
        yield
    assert len(obj.data.vertices) and statuses
    scene.frame_set(2)
    assert len(obj.data.vertices) == 300 and not player.sketcher.shown


def only_scripts_wait(window, obj, statuses):
    scene, live = window.scene, sys.modules[f"{PACKAGE}.scene.playback.live"]
    show, waited, last = live.show, [], scene.frame_end

    def recorded(obj, scene, occasion):
        waited.append(occasion.patient)
        return show(obj, scene, occasion)

    def waits():
        kinds = set(waited)
        waited.clear()
        return kinds

    # Profilers and debuggers wrap handlers, which must make no difference.
    handlers = bpy.app.handlers.frame_change_post
    handlers[:] = [lambda scene, graph, inner=inner: inner(scene, graph) for inner in handlers]
    live.show = recorded

    scene.frame_end = 100_000  # a script's edit is pending too
    scene.frame_set(40)
    assert waits() == {True} and not statuses, "a timer"
    obj.flowing_stipple.seed += 1
    bpy.context.view_layer.update()
    assert waits() == {True} and not statuses, "a timer's edit"
    obj.flowing_stipple.seed -= 1
    yield
    assert waits() == {False}, "an edit that the interface evaluates"
    bpy.app.timers.register(timer := lambda: scene.frame_set(40))
    while bpy.app.timers.is_registered(timer):  # on a busy machine, this session's turn comes first
        yield
    assert True in waits(), "the last timer, on the same frame"

    area = next(area for area in window.screen.areas if area.type == "OUTLINER")
    area.type, text = "TEXT_EDITOR", bpy.data.texts.new("Script")
    text.write("import bpy\nbpy.context.scene.frame_set(60)")
    area.spaces.active.text = text
    yield
    waits()
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.text.run_script()
    assert True in waited and False not in waited and not statuses, "the text editor"
    area.type = "OUTLINER"
    yield

    timeline = next(area for area in window.screen.areas if area.type == "DOPESHEET_EDITOR")
    ruler = next(region for region in timeline.regions if region.type == "WINDOW")
    x, y = ruler.x + ruler.width // 2, ruler.y + ruler.height - 8
    press = partial(window.event_simulate, x=x, y=y)
    press("MOUSEMOVE", "NOTHING")
    gestures = {
        "jump": [("RIGHT_ARROW", "PRESS", {"shift": True}), ("RIGHT_ARROW", "RELEASE", {})],
        "click": [("LEFTMOUSE", "PRESS", {}), ("LEFTMOUSE", "RELEASE", {})],
        "scrub": [("LEFTMOUSE", "PRESS", {}), ("MOUSEMOVE", "NOTHING", {"x": x + 40})],
        "let go": [("MOUSEMOVE", "NOTHING", {"x": x + 60}), ("LEFTMOUSE", "RELEASE", {})],
        "play": [("SPACE", "PRESS", {}), ("SPACE", "RELEASE", {})],
    }
    for name, events in gestures.items():
        yield
        before, _ = scene.frame_current, waits()
        for kind, value, more in events:
            press(kind, value, **more)
        while scene.frame_current == before:
            yield
        yield
        assert waits() == {False}, name
    scene.frame_set(20)
    assert waits() == {True}, "a timer during playback"
    with bpy.context.temp_override(window=window):
        bpy.ops.screen.animation_cancel(restore_frame=False)
    live.show, scene.frame_end = show, last


def recording(draw, drawn):
    def draw_and_record(self, context):
        drawn.add(type(self))
        draw(self, context)

    return draw_and_record


def tick(steps):
    try:
        next(steps)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.2


bpy.app.timers.register(partial(tick, session()), first_interval=0.5)
