"""Generated test pictures: grey uint8 arrays, dark on white, of any size, the same on every run."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

LETTER_STROKES = (
    [[(0, 1), (0, 0), (1, 0)], [(0, 0.5), (0.7, 0.5)]],
    [[(0, 0), (0, 1), (1, 1)]],
    [[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (1, 0)]],
    [[(0, 0), (0.2, 1), (0.5, 0.4), (0.8, 1), (1, 0)]],
)


class _Page:
    """Antialiased drawing, in fractions of the page."""

    def __init__(self, width, height):
        self.size = (width, height)
        scale = 3 if width * height < 2_000_000 else 1
        self.image = Image.new("L", (width * scale, height * scale), 255)
        self.draw = ImageDraw.Draw(self.image)

    def at(self, points):
        return [(x * self.image.width, y * self.image.height) for x, y in points]

    def line(self, points, thickness):
        width = max(1, round(thickness * min(self.image.size)))
        self.draw.line(self.at(points), 0, width, joint="curve")

    def ellipse(self, x, y, rx, ry, grey=0):
        self.draw.ellipse(self.at([(x - rx, y - ry), (x + rx, y + ry)]), grey)

    def pixels(self):
        return np.array(self.image.resize(self.size, Image.Resampling.BOX))


def _clouds(rng, cells, width, height):
    coarse = Image.fromarray(rng.standard_normal((cells, cells)).astype(np.float32))
    return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))


def photo(width=256, height=256, seed=0):
    """Smooth tones, hard edges and fine texture, with ink everywhere."""
    rng = np.random.default_rng(seed)
    page = _Page(width, height)
    page.draw.rectangle(page.at([(0, 0), (1, 0.6)]), 205)
    page.draw.rectangle(page.at([(0, 0.6), (1, 1)]), 140)
    for grey in (170, 90, 225, 60, 120, 25):
        page.ellipse(*rng.uniform(0.15, 0.85, 2), *rng.uniform(0.06, 0.22, 2), grey)
    page.line(rng.uniform(0.1, 0.9, (3, 2)), 0.012)
    shapes = np.asarray(Image.fromarray(page.pixels()).filter(ImageFilter.GaussianBlur(0.5)))
    octaves = ((4, 18), (12, 8), (64, 4))
    texture = sum(depth * _clouds(rng, cells, width, height) for cells, depth in octaves)
    return (shapes + texture).clip(5, 245).astype(np.uint8)


def color_photo(width=256, height=256, seed=0):
    """Like `photo`, in RGB."""
    rng = np.random.default_rng(seed)
    tint = np.dstack([30 * _clouds(rng, 4, width, height) for _ in range(3)])
    return (photo(width, height, seed)[..., None] + tint).clip(0, 255).astype(np.uint8)


def silhouette(width=256, height=256):
    """A solid animal with thin legs and a thinner tail. Its head is at the top right."""
    page = _Page(width, height)
    page.ellipse(0.46, 0.45, 0.28, 0.16)
    page.line([(0.64, 0.42), (0.78, 0.18)], 0.12)
    page.ellipse(0.83, 0.17, 0.1, 0.06)
    for hip, knee, foot in ((0.25, 0.2, 0.22), (0.33, 0.35, 0.32), (0.58, 0.57, 0.6)):
        page.line([(hip, 0.5), (knee, 0.73), (foot, 0.93)], 0.028)
    page.line([(0.66, 0.5), (0.78, 0.68), (0.74, 0.84)], 0.028)
    page.line([(0.2, 0.42), (0.1, 0.45), (0.06, 0.68)], 0.016)
    return page.pixels()


def ramp(width=256, height=64):
    """Black on the left to white on the right."""
    return np.tile(np.linspace(0, 255, width).round().astype(np.uint8), (height, 1))


def letters(width=384, height=128):
    """FLOW, with blank paper between the letters."""
    page = _Page(width, height)
    thickness = min(0.13 * height, 0.045 * width) / min(width, height)
    for place, strokes in enumerate(LETTER_STROKES):
        for stroke in strokes:
            points = [(0.07 + 0.235 * place + 0.15 * x, 0.22 + 0.56 * y) for x, y in stroke]
            page.line(points, thickness)
    return page.pixels()


def line_art(width=512, height=512, seed=0):
    """A few thin curves on a blank page."""
    rng = np.random.default_rng(seed)
    page = _Page(width, height)
    turn = np.linspace(0, 2 * np.pi, 400)[:, None]
    for _ in range(3):
        swing = rng.uniform(0.1, 0.25, 2) * np.sin(turn * rng.integers(1, 3, 2) + rng.random(2) * 6)
        page.line(rng.uniform(0.3, 0.7, 2) + swing, 0.003)
    return page.pixels()


def paragraph(width=1920, height=1080):
    """Small type in the middle of a blank page."""
    image, font = Image.new("L", (width, height), 255), ImageFont.load_default(height / 15)
    words = "Sixty eager dots\nflow through these letters,\nand keep each one legible."
    ImageDraw.Draw(image).text((width / 2, height / 2), words, 0, font, "mm")
    return np.array(image)


def black_patch(width=256, height=256):
    """Nearly white, with one small black patch."""
    pixels = np.full((height, width), 252, np.uint8)
    pixels[height // 4 : height * 3 // 8, width * 5 // 8 : width * 3 // 4] = 0
    return pixels


def ink(pixels):
    """The ink of a grey picture, as `benchmarks.score.score` takes it."""
    return 1 - pixels / 255


def save(pixels, path):
    Image.fromarray(pixels).save(path)
    return path
