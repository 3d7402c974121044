"""Every setting, declared once. Properties, keywords, flags and the reference derive from here."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from .spec import Color, Spec, checked_by, setting

MAX_DOTS = 20_000_000
MAX_DIAMETER = 25  # percent of the canvas


@dataclass(frozen=True)
class Settings:
    """The settings at one frame. Those that are not keyable are read at frame 0."""

    count: int = setting(
        20_000, "Dots", "Count", "How many dots the picture's ink is worth",
        limits=(1, MAX_DOTS), slider=(100, 1_000_000),
    )
    dot_diameter: float = setting(
        0.0, "Dots", "Dot Diameter", "Above 0, locks the dots' size in place of their count",
        limits=(0, MAX_DIAMETER), slider=(0.05, 2), unit="%",
    )
    flow_speed: float = setting(
        0.04, "Dots", "Flow Speed", "The dots' mean speed. At 0 they come to a full stop",
        limits=(0, 2), slider=(0, 0.25), unit="widths/s",
    )
    texture: float = setting(
        0.5, "Dots", "Packing", "From organic (0) to crystalline (1)",
        limits=(0, 1), keyable=False,
    )
    texture_range: float = setting(
        1.0, "Dots", "Packing Range", "How far Packing's two ends differ. 1 is widest",
        limits=(0, 1), keyable=False, in_format_1=0.0,
    )
    seed: int = setting(
        0, "Dots", "Seed", "Picks another arrangement and another flow",
        limits=(0, 2**31 - 1), slider=(0, 1000), keyable=False,
    )
    method: str = setting(
        "even", "Dots", "Method", "The solver that spaces the dots", keyable=False,
        choices={
            "even": "Evenly spaced dots with accurate tone",
            "classic": "Textbook weakly compressible SPH: clumpy, with dots lined up on edges",
        },
    )

    invert: bool = setting(
        False, "Tone", "Invert", "Put the dots in the light areas, for light ink on dark paper"
    )
    black_point: float = setting(
        0.0, "Tone", "Black Point", "Greys at or below this count as black", limits=(0, 1)
    )
    white_point: float = setting(
        1.0, "Tone", "White Point", "Greys at or above this count as white", limits=(0, 1)
    )
    gamma: float = setting(
        1.0, "Tone", "Gamma", "Above 1 thins the dots in the midtones; below 1 adds to them",
        limits=(0.1, 10), slider=(0.3, 3),
    )
    tone_response: str = setting(
        "auto", "Tone", "Response", "How much paper one ink covers. Several inks are always exact",
        keyable=False, in_format_1="open",
        choices={
            "auto": "Open up to 20,000 dots, and by degrees exact from 250,000",
            "open": "Light and airy, with separate dots in black. Right while each dot can be seen",
            "exact": "The picture's own light, with solid black. Right once the dots merge",
        },
    )
    size_by_tone: float = setting(
        0.0, "Tone", "Size by Tone", "The share of the tone that size carries, in place of spacing",
        limits=(0, 1),
    )
    detail: float = setting(
        0.0, "Tone", "Detail", "Gives small features more contrast, and more and finer dots",
        limits=(0, 1),
    )
    shadow_cap: float = setting(
        1.0, "Tone", "Shadow Cap", "Beyond this darkness, dots grow instead of crowding. 1 is off",
        limits=(0.05, 1),
    )
    ink_from: str = setting(
        "auto", "Tone", "Ink From", "What in the picture becomes dots", keyable=False,
        choices={
            "auto": "Tone, or the shape of a cut-out that has no tone, such as a white logo",
            "tone": "The picture's darkness, or its lightness when inverted",
            "alpha": "The opaque shape, whatever its colour",
        },
    )

    swirl_size: float = setting(
        0.25, "Flow", "Swirl Size", "The size of the flow's eddies",
        limits=(0.02, 2), unit="widths",
    )
    flow_evolution: float = setting(
        0.1, "Flow", "Evolution", "How fast the eddies change shape",
        limits=(0, 4), slider=(0, 1), unit="cycles/s",
    )
    flow_contour: float = setting(
        0.0, "Flow", "Follow Contours", "How far the flow follows the picture's contours",
        limits=(0, 1),
    )
    flow_directed: float = setting(
        0.0, "Flow", "Follow Direction", "How far the flow follows one direction", limits=(0, 1)
    )
    flow_angle: float = setting(
        0.0, "Flow", "Direction", "The direction to follow: 0 is right, 90 is up",
        limits=(-36_000, 36_000), slider=(-180, 180), unit="degrees",
    )
    loop_frames: int = setting(
        0, "Flow", "Loop", "Repeat the flow seamlessly after this many frames. 0 is off",
        limits=(0, 100_000), slider=(0, 500), unit="frames", keyable=False,
    )

    flow_guided: float = setting(
        1.0, "Guide", "Follow Guide", "How far the flow follows the guide's curves or picture",
        limits=(0, 1),
    )
    guide_reach: float = setting(
        0.2, "Guide", "Reach", "How far to each side of a guide curve the flow goes with it",
        limits=(0.01, 10), slider=(0.02, 1), unit="widths",
    )

    rows: float = setting(
        0.0, "Rows", "Rows", "How firmly the dots line up, as in an engraving", limits=(0, 1)
    )
    rows_along: str = setting(
        "auto", "Rows", "Along", "What the rows run along",
        choices={
            "auto": "The guide if there is one, or else the picture's contours",
            "contours": "The picture's contours",
            "flow": "The flow",
        },
    )

    variation: float = setting(
        0.6, "Moves", "Variation", "How far each dot takes its own time and path in a gather, "
        "release, morph or burst", limits=(0, 1), in_format_1=0.0,
    )
    sweep: float = setting(
        0.0, "Moves", "Sweep", "How far some dots lead the others in those moves", limits=(0, 0.9)
    )
    sweep_by: str = setting(
        "direction", "Moves", "Order", "Which dots lead in a sweep",
        choices={
            "direction": "The sweep travels in one direction",
            "origin": "It spreads from the origin",
            "tone": "Dots in dense ink go first",
            "noise": "Patches go one after another",
            "picture": "Dots go first where the sweep picture is black",
        },
    )
    sweep_angle: float = setting(
        0.0, "Moves", "Direction", "The way that a sweep travels: 0 is right, 90 is up",
        limits=(-36_000, 36_000), slider=(-180, 180), unit="degrees",
    )
    sweep_reverse: bool = setting(False, "Moves", "Reverse", "Sweep in the opposite order")
    time_scale: float = setting(
        1.0, "Moves", "Time Scale", "The speed of the simulation. 0 freezes it",
        limits=(0, 10), slider=(0, 2),
    )

    scatter_depth: float = setting(
        0.0, "Depth", "Scatter Depth", "How far loose dots leave the plane. Above 0, forces act "
        "in depth too", limits=(0, 4), slider=(0, 1), unit="widths",
    )
    relief: float = setting(
        0.0, "Depth", "Relief", "Lifts the dots where the ink is dense, or where the relief "
        "picture is white", limits=(-2, 2), slider=(-0.3, 0.3), unit="widths",
    )

    hold: float = setting(
        1.0, "Hold", "Hold", "1 holds the dots in the picture; 0 frees them",
        limits=(0, 1),
    )
    gather_time: float = setting(
        0.5, "Hold", "Return Time", "How long held dots take to return to the picture. The "
        "shorter it is, the less they give way to forces",
        limits=(0.02, 20), slider=(0.1, 3), unit="s",
    )
    burst: float = setting(
        0.0, "Hold", "Burst", "Scatters the dots by this distance. Key a spike for each beat",
        limits=(0, 2), slider=(0, 0.5), unit="widths",
    )
    burst_shape: str = setting(
        "radial", "Hold", "Shape", "How a burst moves the dots", in_format_1="scatter",
        choices={
            "radial": "In rays, away from the origin",
            "shock": "As a ring that spreads from the origin",
            "swirl": "Around the origin",
            "scatter": "Each dot at random",
        },
    )
    burst_share: float = setting(
        1.0, "Hold", "Share", "How many of the dots a burst takes", limits=(0, 1)
    )
    freed_as: str = setting(
        "auto", "Hold", "Freed As", "What freed dots are", in_format_1="liquid",
        choices={
            "auto": "A liquid, or dust where gravity is 0",
            "liquid": "They press on one another, and pour",
            "dust": "Each drifts in the air on its own",
        },
    )
    dust_drift: float = setting(
        0.06, "Hold", "Drift", "How fast dust wanders by itself",
        limits=(0, 2), slider=(0, 0.3), unit="widths/s",
    )
    forces_on: str = setting(
        "all", "Hold", "Act On", "Which dots feel the forces",
        choices={"all": "Held dots give way too", "freed": "Held dots stay in the picture"},
    )
    stray_shrink: float = setting(
        0.0, "Hold", "Shrink", "How far dots shrink as they stray. At 1 they vanish", limits=(0, 1)
    )
    stray_fade: float = setting(
        0.0, "Hold", "Fade", "How far dots fade as they stray. At 1 they vanish", limits=(0, 1)
    )
    stray_distance: float = setting(
        0.4, "Hold", "Distance", "How far from the picture dots have shrunk or faded in full",
        limits=(0.001, 10), slider=(0.02, 1), unit="widths",
    )
    gravity: float = setting(
        1.0, "Hold", "Gravity", "Pulls freed dots down the picture",
        limits=(-50, 50), slider=(-4, 4), unit="widths/s²",
    )
    viscosity: float = setting(
        0.2, "Hold", "Viscosity", "How thick the free liquid is, from water (0) to honey (1)",
        limits=(0, 1),
    )
    border: str = setting(
        "wall", "Hold", "Border", "What the canvas border does to loose dots",
        choices={"wall": "Dots stay on the canvas", "open": "Dots can leave and come back"},
    )
    start: str = setting(
        "picture", "Hold", "Start", "Where the dots are on the first frame", keyable=False,
        choices={
            "picture": "Settled in the picture",
            "scattered": "As dust over the whole canvas",
            "outside": "As dust around the canvas, for an open border",
        },
    )
    dust_shape: str = setting(
        "cloud", "Hold", "Dust", "The form of the dust that the dots start as", keyable=False,
        in_format_1="box",
        choices={"cloud": "Soft and wispy, with no edge", "box": "Even, with the canvas's edges"},
    )

    surface_tension: float = setting(
        0.25, "Liquid", "Surface Tension", "How strongly the free liquid beads and joins up",
        limits=(0, 1), in_format_1=0.0,
    )
    keep_shape: bool = setting(
        True, "Liquid", "Keep Shape", "Freed shapes fall whole, and melt only where they are hit",
        in_format_1=False,
    )
    friction: str = setting(
        "walls", "Liquid", "Friction", "What slows a viscous liquid", in_format_1="paper",
        choices={
            "walls": "It falls freely, and clings to itself and to walls",
            "paper": "It runs down the canvas like paint",
        },
    )

    emit: bool = setting(True, "Emitter", "Emit", "Whether dots stream from the emitters")
    emit_time: float = setting(
        2.0, "Emitter", "Duration", "How long all the dots take to stream out",
        limits=(0.001, 10_000), slider=(0.1, 10), unit="s",
    )
    emit_speed: float = setting(
        0.5, "Emitter", "Speed", "How fast dots leave the emitters",
        limits=(0, 8), slider=(0, 2), unit="widths/s",
    )
    emit_angle: float = setting(
        -90.0, "Emitter", "Direction", "The way that dots leave: 0 is right, 90 is up",
        limits=(-36_000, 36_000), slider=(-180, 180), unit="degrees",
    )

    mask_limits: str = setting(
        "hold", "Mask", "Acts On", "What acts only inside the mask",
        choices={
            "hold": "Dots outside the mask are free",
            "flow": "Dots outside the mask rest",
        },
    )
    mask_invert: bool = setting(False, "Mask", "Invert Mask", "Swap the mask's inside and outside")
    mask_softness: float = setting(
        0.05, "Mask", "Softness", "The width of a mask object's edge", limits=(0, 1), unit="widths"
    )

    morph_hold: int = setting(
        0, "Morph", "Stay", "How long a picture stays, unless it has a key for leaving",
        limits=(0, 100_000), slider=(0, 100), unit="frames", keyable=False,
    )
    morph_stay_from: str = setting(
        "landing", "Morph", "Stay From", "When a picture's stay begins", keyable=False,
        choices={
            "landing": "Once the dots have gathered into it, so that a reveal shows it clean",
            "arrival": "On its own frame, even if the dots are still loose",
        },
        in_format_1="arrival",
    )
    morph_easing: float = setting(
        1.0, "Morph", "Easing", "From steady travel (0) to a soft start and stop (1)", limits=(0, 1)
    )
    morph_stagger: float = setting(
        0.0, "Morph", "Stagger", "A sweep for morphs alone", limits=(0, 0.9)
    )
    morph_swirl: float = setting(
        0.0, "Morph", "Swirl", "How far the dots' paths curl on the way",
        limits=(0, 1), slider=(0, 0.3), unit="widths",
    )
    morph_goo: float = setting(
        0.0, "Morph", "Goo", "How far the dots run together on the way, as one smooth liquid",
        limits=(0, 1),
    )

    inks: str = setting(
        "single", "Inks", "Inks", "The inks that print the picture", keyable=False,
        choices={
            "single": "One ink, or dots in the picture's colours",
            "cmyk": "Cyan, magenta, yellow and black",
            "palette": "Two to six chosen inks on a chosen paper",
        },
    )
    palette: tuple[Color, ...] = setting(
        ((0.0, 0.25, 0.5), (1.0, 0.375, 0.25)), "Inks", "Palette",
        "The inks of a palette, in printing order", keyable=False,
    )
    paper: Color = setting(
        (1.0, 1.0, 1.0), "Inks", "Paper", "The colour of the paper under a palette", keyable=False
    )
    overprint: bool = setting(
        False, "Inks", "Overprint", "A palette's inks filter what lies under them, as on a press",
        keyable=False,
    )
    interlock: float = setting(
        0.0, "Inks", "Interlock", "How far the dots of different inks keep apart",
        limits=(0, 1), keyable=False,
    )

    levels: int = setting(
        0, "Adaptive", "Levels", "Size steps above the finest dots, each twice the area. 0 is off",
        limits=(0, 6), keyable=False,
    )
    crisp_edges: float = setting(
        0.0, "Adaptive", "Crisp Edges", "Keeps fine dots along outlines, even on thick shapes",
        limits=(0, 1),
    )
    focus_radius: float = setting(
        0.15, "Adaptive", "Focus Radius", "How far around the focus the dots stay fine",
        limits=(0.001, 2), unit="widths",
    )
    outline: bool = setting(
        False, "Adaptive", "Outline", "Also trace the edge of the dots' liquid", keyable=False
    )

    stiffness: float = setting(
        1.0, "Classic", "Stiffness", "B in the Tait equation, relative to a well-behaved value",
        limits=(0.01, 10),
    )
    exponent: float = setting(
        2.0, "Classic", "Exponent", "Gamma in the Tait equation", limits=(1, 7)
    )
    ink_pull: float = setting(
        0.0, "Classic", "Ink Pull", "The force up the ink's gradient, which holds dots in the dark",
        limits=(0, 4),
    )
    sag: float = setting(
        0.0, "Classic", "Gravity", "Pulls the dots down while the picture still holds them",
        limits=(-4, 4), slider=(-0.5, 0.5), unit="widths/s²",
    )

    final_count: int = 0  # no setting: in a draft, the count that it stands in for

    def __post_init__(self) -> None:
        for name in SPECS:
            object.__setattr__(self, name, checked(name, getattr(self, name)))


SPECS: dict[str, Spec] = {f.name: f.metadata["spec"] for f in fields(Settings) if f.metadata}


def is_dust(settings: Settings) -> bool:
    return settings.freed_as == "dust" or (settings.freed_as == "auto" and not settings.gravity)


def falls_whole(settings: Settings) -> bool:
    return bool(settings.keep_shape and settings.gravity and not is_dust(settings))


def checked(name: str, value: Any) -> Any:
    return checked_by(SPECS, name, value)
