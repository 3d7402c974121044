"""Draws every preset into docs/media/presets.webp.

python3 tools/run.py tools/gallery.py
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import flowing_stipple as fs
from flowing_stipple.files.look import presets
from tools.checkout import ROOT

SIDE, CAPTION, GAP, COLUMNS = 260, 26, 8, 3


def gallery() -> Image.Image:
    portrait = np.asarray(Image.fromarray(data.astronaut()[10:290, 85:365]).resize((840, 840)))
    files = list(presets.shipped().values())
    size = COLUMNS * (SIDE + GAP) - GAP, -(-len(files) // COLUMNS) * (SIDE + CAPTION)
    sheet = Image.new("RGB", size, "white")
    for number, file in enumerate(files):
        drawn = Image.fromarray(fs.draw(fs.stipple(portrait, preset=file), pixels=4 * SIDE))
        drawn = drawn.crop(
            (round(0.7 * SIDE), round(0.3 * SIDE), round(3.3 * SIDE), round(2.9 * SIDE))
        )
        left, top = number % COLUMNS * (SIDE + GAP), number // COLUMNS * (SIDE + CAPTION)
        sheet.paste(drawn.resize((SIDE, SIDE), Image.Resampling.LANCZOS), (left, top))
        name, font = file.stem.replace("_", " "), ImageFont.load_default(15)
        ImageDraw.Draw(sheet).text((left, top + SIDE + 4), name, "black", font)
    return sheet


if __name__ == "__main__":
    gallery().save(ROOT / "docs" / "media" / "presets.webp", quality=12, method=6)
