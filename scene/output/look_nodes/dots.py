"""Groups that give points their size, place and colour."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....files.look import formulas
from ....solver.model.response import in_picture_colors
from ...canvas import LONGER_SIDE
from ..materials import DOT_COLOR, DOT_FADE
from ..nodes import shared
from ..ownership import AGE, EXACTNESS
from .common import SHIFT, LookGraph, normal_group

RAMP = ("color_by", "ramp_start", "ramp_middle", "ramp_end", "ramp_from", "ramp_to")
LIFT = 0.25  # radii above a mesh, so that a mark doesn't sink into a hollow or fight with a face


@shared("node_groups", version=1)
def size_group() -> Any:
    graph = LookGraph.on_points(
        "Stipple Size", "Scales the dots", "dot_size", "contrast", "uneven_size"
    )
    graph.section("Each dot's radius")
    size, contrast, uneven = map(graph.option, ("dot_size", "contrast", "uneven_size"))
    luminance = graph.field(graph.attribute("color", "FLOAT_COLOR")[0])
    # The switches skip work for each dot while the inputs are at their defaults.
    luminance = graph.field(graph.switch("FLOAT", np.abs(contrast), 0, luminance))
    chance = graph.field(graph.switch("FLOAT", uneven, 0, graph.chances()[2]))
    radius = graph.radius() * formulas.size_factor(size, contrast, luminance, uneven, chance)

    graph.section("Result")
    points = graph.input("Points")
    resized = graph("GeometryNodeSetPointRadius", {"Points": points, "Radius": radius})
    change = np.abs(size - 1) + np.abs(contrast) + uneven
    return graph.finish(Points=("Geometry", graph.switch("GEOMETRY", change, points, resized)))


@shared("node_groups", version=2)
def place_group() -> Any:
    graph = LookGraph.on_points(
        "Stipple Place", "Moves dots as a hand or a press would", "uneven_place", "misregister"
    )
    graph.section("Aside, for each dot")
    uneven, percent = graph.option("uneven_place"), graph.option("misregister")
    aside = graph.combine(*formulas.aside(uneven, *graph.chances()[:2]))
    aside = graph.vector("SCALE", aside, graph.radius())

    graph.section("Out of register, for each of several inks")
    points = graph.input("Points")
    percent = percent * graph.has(points, "ink")
    slip = graph.combine(*formulas.out_of_register(percent, graph.number("ink")))
    slip = graph.vector("SCALE", slip, graph.width())

    graph.section("Along the surface. Trails repeat the shift")
    flat = graph("FunctionNodeAlignRotationToVector", {"Vector": graph.call(normal_group)[0]})
    on_mesh = graph.has(points, "normal")
    slip = graph.vector("ADD", slip, graph.combine(0, 0, graph.radius() * on_mesh * LIFT))
    shift = graph("FunctionNodeRotateVector", {0: graph.vector("ADD", aside, slip), 1: flat})
    moved = graph.store(points, SHIFT, "FLOAT_VECTOR", shift)
    shift = graph.attribute(SHIFT, "FLOAT_VECTOR")[0]
    moved = graph("GeometryNodeSetPosition", {0: moved, "Offset": shift})
    moved = graph.switch("GEOMETRY", uneven + percent + on_mesh, points, moved)
    return graph.finish(Points=("Geometry", moved))


@shared("node_groups", version=2)
def ramp_group() -> Any:
    graph: Any = LookGraph.group("Stipple Ramp", "A colour by speed, tone, depth, age or chance")
    graph.declare(*RAMP)
    graph.socket("Ink Color", "Color", "The colour with no ramp")

    graph.section("Each measure, from 0 to 1")
    speed = graph.vector("LENGTH", graph.attribute("velocity", "FLOAT_VECTOR")[0])
    y = graph.parts(graph("GeometryNodeInputPosition"))[1]
    mean = graph.field(graph("GeometryNodeFieldAverage", {0: y}))
    on_mesh = graph.attribute("normal", "FLOAT_VECTOR")["Exists"]  # it is seen from the front
    flat = graph.number("depth") / LONGER_SIDE  # the attribute doesn't grow with the canvas
    depth = graph.field(graph.switch("FLOAT", on_mesh, flat, (mean - y) / graph.width()))
    measures = {
        "speed": speed / (formulas.RAMP_SPEED * graph.width()),
        "tone": formulas.lightness(graph.field(graph.attribute("color", "FLOAT_COLOR")[0])),
        "depth": depth / formulas.RAMP_DEPTH + 0.5,
        "age": graph.number(AGE) / formulas.RAMP_AGE,
        "chance": formulas.color_chance(graph.chances()[0]),
    }
    # One menu gives the measure, and says whether there is any.
    pairs = {name: graph.combine(value, 1) for name, value in measures.items()}
    value, is_used, _ = graph.parts(graph.choice("color_by", "VECTOR", **pairs))

    graph.section("The ramp. For more colours, put a Color Ramp here")
    share = formulas.ramp_share(value, graph.option("ramp_from"), graph.option("ramp_to"))
    color = graph.mix("RGBA", share * 2, graph.option("ramp_start"), graph.option("ramp_middle"))
    color = graph.mix("RGBA", share * 2 - 1, color, graph.option("ramp_end"))
    return graph.finish(
        Color=("Color", graph.switch("RGBA", is_used, graph.input("Ink Color"), color)),
        Used=("Float", is_used),
    )


@shared("node_groups", version=1)
def exact_color_group() -> Any:
    graph: Any = LookGraph.group("Stipple Exact Color", "What mixes to the picture's own colour")
    graph.section("Deeper, since paper shows between the dots")
    light = graph.parts(graph.attribute("color", "FLOAT_COLOR")[0])
    deeper, scale = in_picture_colors(light, graph.number(EXACTNESS))
    return graph.finish(Color=("Color", graph.combine(*deeper)), Scale=("Float", scale))


@shared("node_groups", version=2)
def coloring_group() -> Any:
    graph = LookGraph.on_points("Stipple Coloring", "Gives materials each dot's colour", *RAMP)
    graph.socket("Ink Color", "Color")
    graph.socket("Picture Colors", "Bool")

    graph.section("Several inks always bring their own")
    points = graph.input("Points")
    own = np.maximum(graph.has(points, "ink"), graph.field(graph.input("Picture Colors")))
    color, exact = graph.attribute("color", "FLOAT_COLOR")[0], graph.call(exact_color_group)
    color = graph.switch("RGBA", graph.has(points, EXACTNESS), color, exact["Color"])
    color = graph.switch("RGBA", own, graph.input("Ink Color"), color)
    color, has_ramp = graph.call(ramp_group, Ink_Color=color)
    deepened = own * graph.has(points, EXACTNESS) * (1 - graph.field(has_ramp))
    points = graph.store(points, DOT_COLOR, "FLOAT_COLOR", color)

    graph.section("Vivid colours need more cover, for exact tone")
    radius = graph.radius() * graph.field(exact["Scale"])
    grown = graph("GeometryNodeSetPointRadius", {"Points": points, "Radius": radius})
    points = graph.switch("GEOMETRY", deepened, points, grown)

    graph.section("Dots that fade")
    faded = graph.store(points, DOT_FADE, "FLOAT", 1 - graph.number("opacity"))
    points = graph.switch("GEOMETRY", graph.has(points, "opacity"), points, faded)
    return graph.finish(Points=("Geometry", points))
