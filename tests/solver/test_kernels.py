"""The numerical parts, each against an independent answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import cdist

import flowing_stipple as fs
from flowing_stipple.solver.backend.jit import read_only
from flowing_stipple.solver.fields import coverage
from flowing_stipple.solver.fields.flow import Flow, blend_for
from flowing_stipple.solver.fields.kernel_table import kernel_table
from flowing_stipple.solver.fields.rest_density import RestDensity
from flowing_stipple.solver.image.density import Density
from flowing_stipple.solver.image.tone import ink_of
from flowing_stipple.solver.model.particles import Particles
from flowing_stipple.solver.model.settings import Settings
from flowing_stipple.solver.model.work import finished
from flowing_stipple.solver.numerics.grids import slopes, splat_rows
from flowing_stipple.solver.numerics.hilbert import curve_order
from flowing_stipple.solver.numerics.matching import matching
from flowing_stipple.solver.numerics.multigrid import Poisson
from flowing_stipple.solver.numerics.optical_flow import _gradient
from flowing_stipple.solver.numerics.seeding import seeded
from flowing_stipple.solver.sph import blocks as row
from flowing_stipple.solver.sph import pressure, wcsph
from flowing_stipple.solver.sph.blocks import Blocks
from flowing_stipple.solver.sph.pressure import NO_FAR
from tests import pictures

SIZE = (90, 60)
seeds = st.integers(0, 2**32 - 1)


def scattered(count, seed=0, clumping=1.0):
    place = np.random.default_rng(seed).random((count, 2)) ** clumping
    return Particles.at_rest((place * SIZE).astype(np.float32))


def with_mirror_images(position):
    sides = [
        [p, -p, 2 * length - p] for p, length in zip(position.T.astype(float), SIZE, strict=True)
    ]
    return np.concatenate([np.c_[x, y] for x in sides[0] for y in sides[1]])


def density_of(pixels, count):
    ink = pictures.ink(pixels).astype(np.float32)
    return Density(ink, ink.shape[::-1], float(ink.sum()) / count)


def wendland(q):
    t = np.maximum(1 - q, 0)
    return 7 / np.pi * t**4 * (1 + 4 * q), 140 / np.pi * t**3


def cubic_spline(q):
    """W h^2, and its slope in q."""
    value = np.where(q < 0.5, 6 * (q**3 - q**2) + 1, 2 * np.maximum(1 - q, 0) ** 3)
    slope = np.where(q < 0.5, 18 * q**2 - 12 * q, -6 * np.maximum(1 - q, 0) ** 2)
    return 40 / (7 * np.pi) * value, 40 / (7 * np.pi) * slope


def test_the_curve_steps_from_cell_to_neighbouring_cell():
    cells = np.indices((64, 64)).reshape(2, -1).T.astype(np.float32) + 0.5
    path = cells[curve_order(cells, 64, 1)]
    assert (abs(np.diff(path, axis=0)).sum(axis=1) == 1).all()


@given(seeds, st.integers(0, 300), st.sampled_from([8, 64, 8192, 65_536]))
def test_dots_sort_by_their_cell_on_the_curve_and_ties_keep_their_order(seed, count, fineness):
    cells = np.indices((8, 8)).reshape(2, -1).T.astype(np.float32) + 0.5
    path = cells[curve_order(cells, 8, 1)]
    places = np.random.default_rng(seed).integers(0, 64, count)
    order = curve_order(path[places], 8, 8 / fineness)
    assert np.array_equal(order, np.argsort(places, kind="stable"))


@given(seeds, st.integers(1, 700), st.floats(1, 3))
def test_neighbour_lists_hold_exactly_the_dots_in_reach(seed, count, clumping):
    blocks = Blocks(scattered(count, seed, clumping), SIZE, 1.0, 1.0)
    blocks.set_row(row.SUPPORT, np.random.default_rng(seed).uniform(0.5, 6, count))
    entries, spans = blocks.neighbours()
    position = blocks.now.T[:count]
    slack = blocks.rows[row.SUPPORT, :count, None] - cdist(position, position)
    for block, (start, stop) in enumerate(spans):
        listed, best = entries.ravel()[start:stop], slack[16 * block : 16 * block + 16].max(axis=0)
        assert len(set(listed)) == len(listed)
        assert set(np.flatnonzero(best > 1e-3)) <= set(listed) <= set(np.flatnonzero(best > -1e-3))


@pytest.mark.both_numpys
def test_density_and_pair_forces_match_brute_force_with_mirrored_borders():
    particles, h, eta = scattered(500), 9.0, 0.01  # so small an eta lifts the speed limit
    blocks = Blocks(particles, SIZE, 1.0, 1.0)
    blocks.rows[row.SUPPORT], blocks.rows[row.PULL_X : row.PULL_Y + 1] = h, 0
    near = blocks.neighbours()
    pressure.weigh(blocks, near)
    pressure.press(blocks, near, eta, NO_FAR, pressure.Gains(1e-6, 0, 0))
    offset = particles.position[:, None] - with_mirror_images(particles.position)
    weight, slope = wendland(np.linalg.norm(offset, axis=2) / h)
    assert np.allclose(blocks.row(row.FILL), weight.sum(axis=1), rtol=1e-3)
    push = 1e-6 / eta**2 * np.einsum("ij,ijk->ik", slope, offset)
    assert np.allclose(blocks.result().drift, push, atol=2e-3 * abs(push).max())


@pytest.mark.parametrize("exponent", [1.0, 7.0])
def test_a_classic_step_is_the_textbook_one(exponent):
    particles, dt = scattered(600), 1e-4
    density = density_of(np.zeros(SIZE[::-1]), len(particles))
    settings = Settings(method="classic", exponent=exponent, sag=2.0)
    rest, blocks = RestDensity.of(density), Blocks(particles, SIZE, 1.0, 1.0)
    wcsph.press(blocks, rest, settings, dt)

    offset = particles.position[:, None] - with_mirror_images(particles.position)
    r, h = np.linalg.norm(offset, axis=2), rest.support
    weight, slope = cubic_spline(r / h)
    rho = weight.sum(axis=1) / h**2
    ratio = np.minimum(rho / (len(particles) / np.prod(SIZE)), wcsph.DENSEST)
    over_rho = wcsph.SOUND**2 / 2 * (ratio**exponent - 1) / rho**2
    pairs = (over_rho[:, None] + np.tile(over_rho, 9)) * slope / h**3 / np.maximum(r, 1e-9)
    acceleration = (0, 2.0 * SIZE[0]) - np.einsum("ij,ijk->ik", pairs, offset)
    drift = blocks.result().drift
    assert np.allclose(drift, acceleration * dt**2, atol=2e-3 * abs(drift).max())


def test_classic_pair_forces_conserve_momentum():
    particles = scattered(300)
    particles = particles.but(
        position=particles.position / 2 + np.float32([22, 15])
    )  # away from the walls
    rest = RestDensity.of(density_of(pictures.photo(*SIZE), 1200))
    blocks = Blocks(particles, SIZE, 1.0, 1.0)
    wcsph.press(blocks, rest, Settings(method="classic"), 1e-4)
    drift = blocks.result().drift
    assert abs(drift.sum(axis=0)).max() < 1e-5 * abs(drift).sum()


def test_the_ink_field_matches_the_kernel_summed_over_pixels():
    pixels, eta = pictures.photo(*SIZE), 2.5
    density, particles = density_of(pixels, 400), scattered(60)
    blocks = Blocks(particles, SIZE, 1.0, 1.0)
    pressure.read_ink(blocks, kernel_table(density, eta))
    h, pull = blocks.row(row.SUPPORT), np.c_[blocks.row(row.PULL_X), blocks.row(row.PULL_Y)]
    centres = np.indices(pixels.shape)[::-1].reshape(2, -1).T + 0.5
    offset = with_mirror_images(centres) - particles.position[:, None]
    weight, slope = wendland(np.linalg.norm(offset, axis=2) / h[:, None])
    dots = np.tile(density.ink.ravel() / density.dot_area, 9)
    error = abs(weight @ dots / eta**2 - 1)
    assert np.median(error) < 0.005 and error.max() < 0.08  # the worst are on sharp edges
    expected = np.einsum("ij,ijk->ik", slope * dots, offset) / eta**2
    error = np.linalg.norm(pull - expected, axis=1) / np.linalg.norm(expected, axis=1).max()
    assert np.median(error) < 0.01 and error.max() < 0.15


def test_the_ink_field_grows_with_the_dots_and_not_with_the_page():
    photo = kernel_table(density_of(pictures.photo(512, 512), 50_000), 2.5)
    lines = kernel_table(density_of(pictures.line_art(2048, 2048), 50_000), 2.5)
    assert lines.nodes.size < 6 * photo.nodes.size


@given(seeds, st.integers(2, 9), st.integers(2, 9))
def test_a_splat_is_a_mirrored_cubic_b_spline(seed, rows, columns):
    particles = scattered(50, seed)
    images = with_mirror_images(particles.position) / SIZE * (columns, rows)

    def spline(at, cells):
        t = abs(at[:, None] - np.arange(cells) - 0.5)
        return (np.maximum(2 - t, 0) ** 3 - 4 * np.maximum(1 - t, 0) ** 3) / 6

    expected = spline(images[:, 1], rows).T @ spline(images[:, 0], columns)
    assert np.allclose(
        splat_rows(particles.position, particles.mass, SIZE, (rows, columns)), expected, atol=1e-4
    )


@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_slopes_are_mean_differences_with_a_mirrored_border(seed, rows, columns):
    cells = np.random.default_rng(seed).random((rows, columns), np.float32)
    padded = np.pad(cells, 1, "edge")
    across, down = np.diff(padded, axis=1), np.diff(padded, axis=0)
    expected = np.dstack([across[1:] + across[:-1], 1.5 * (down[:, 1:] + down[:, :-1])])
    assert np.allclose(slopes(cells, 2, 3), expected, atol=1e-5)


@given(seeds, st.integers(1, 200), st.floats(0.1, 30), st.integers(1, 3))
def test_probes_find_the_gain_at_which_a_dot_first_covers_them(seed, count, unit, parts):
    position, rng = scattered(count, seed).position, np.random.default_rng(seed)
    mass, bands = rng.uniform(0.2, 2, count).astype(np.float32), np.zeros((20, 30), np.uint8)
    needed, counts = np.empty((parts, 600), np.float32), np.zeros((parts, 1, 201), np.int32)
    dots = map(read_only, (position, mass))
    coverage._probe(*dots, np.float32(unit), tuple(np.float32(SIZE)), bands, needed, counts)
    probes = 3 * (np.indices(bands.shape)[::-1].reshape(2, -1).T + 0.5)
    expected = (cdist(probes, position) ** 2 / (mass * unit)).min(axis=1).clip(0, coverage.MOST)
    assert np.allclose(needed.min(axis=0), expected, atol=1e-3)
    assert counts.sum() == pytest.approx((expected > coverage.LEAST).sum(), abs=1)


def test_a_splat_in_many_strips_is_the_same(monkeypatch):
    particles = scattered(5000, 0)
    whole = splat_rows(particles.position, particles.mass, SIZE, (61, 40))
    monkeypatch.setattr("flowing_stipple.solver.numerics.grids.STRIP_CELLS", 1)
    assert np.array_equal(splat_rows(particles.position, particles.mass, SIZE, (61, 40)), whole)


@given(seeds, st.integers(1, 40), st.integers(1, 40))
def test_multigrid_agrees_with_a_direct_solver(seed, rows, columns):
    rng = np.random.default_rng(seed)
    shapes = (rows, columns + 1), (rows + 1, columns), (rows, columns), (rows, columns)
    across, down, sink, source = (
        rng.uniform(0.1, 10, shape).astype(np.float32) for shape in shapes
    )
    dy, dx = (sparse.diags([1.0, -1.0], [0, -1], (n + 1, n)) for n in (rows, columns))
    x, y = sparse.kron(sparse.eye(rows), dx), sparse.kron(dy, sparse.eye(columns))
    matrix = x.T @ sparse.diags(across.ravel()) @ x + y.T @ sparse.diags(down.ravel()) @ y
    expected = spsolve((matrix + sparse.diags(sink.ravel() / 100)).tocsc(), source.ravel())
    solved = Poisson(across, down, sink / 100).solve(source, 40, 1e-6)[1:-1, 1:-1]
    assert np.allclose(solved.ravel(), expected, rtol=1e-3)


@pytest.mark.parametrize("contrast", [1e3, 1e5, 1e7])
def test_multigrid_holds_where_a_thin_ring_insulates_an_island(contrast):
    """As a line on blank paper does. All that enters must cross the ring, at its resistance."""
    radius = np.hypot(*np.mgrid[-100:101, -100:101])
    resistance = np.where(abs(radius - 60) < 3, 1, 1 / contrast).astype(np.float32)
    across = 2 / (resistance[1:-1, 1:] + resistance[1:-1, :-1]) * np.float32(1.1)
    source = (radius[1:-1, 1:-1] < 50).astype(np.float32)
    solved = Poisson(across, across.T, 0 * source).solve(source, 300, 1e-4)
    assert solved[100, 100] == pytest.approx(
        source.sum() * np.log(63 / 57) / (2.2 * np.pi), rel=0.15
    )


@given(seeds, st.integers(2, 40), st.integers(2, 40))
def test_the_optical_flows_gradient_is_numpys(seed, rows, columns):
    grid = np.random.default_rng(seed).random((rows, columns), np.float32)
    assert np.allclose(_gradient(grid), np.gradient(grid), atol=1e-6)


def test_flow_carries_no_ink_into_or_out_of_any_place():
    pixels = ndimage.gaussian_filter(pictures.photo(128, 128), 3)
    flow = Flow(density_of(pixels, 16_000), 0)
    velocity = finished(flow.velocity(blend_for(Settings(), 0.1)))
    flux = velocity * flow.on_corners[..., None]
    along_x, along_y = np.gradient(flux[..., 0], axis=1), np.gradient(flux[..., 1], axis=0)
    assert abs(along_x + along_y)[1:-1, 1:-1].mean() < 0.01 * abs(along_x).mean()
    assert not velocity[[0, -1], :, 1].any() and not velocity[:, [0, -1], 0].any()


def test_seeding_gives_each_part_its_share():
    ink = pictures.ink(pictures.photo(128, 128)).astype(np.float32)
    x, y = seeded(ink, (128, 128), np.ones(5000), np.random.default_rng(0)).T
    found = np.histogram2d(y, x, 4, ((0, 128), (0, 128)))[0]
    assert abs(found - ink.reshape(4, 32, 4, 32).sum(axis=(1, 3)) * 5000 / ink.sum()).max() <= 2


@given(seeds, st.integers(1, 30), st.integers(1, 30), st.integers(1, 4), st.integers(1, 5))
def test_ink_follows_its_formula_and_shrinks_without_loss(seed, height, width, channels, shrink):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)
    grey = pixels[..., :3] @ (0.2126, 0.7152, 0.0722) if channels > 2 else pixels[..., 0]
    alpha = 1 if channels % 2 else pixels[..., -1] / 255
    settings = Settings(black_point=0.2, white_point=0.8, gamma=1.5, ink_from="tone")
    expected = alpha * (1 - ((grey / 255 - 0.2) / 0.6).clip(0, 1)) ** 1.5
    assert np.allclose(ink_of(pixels, settings), expected, atol=3e-4)
    assert ink_of(pixels, settings, shrink).mean() == pytest.approx(expected.mean(), abs=3e-4)


@given(seeds, st.integers(0, 64))
def test_a_small_matching_is_exact(seed, count):
    start, goal = scattered(count, seed).position, scattered(count, seed + 1).position
    cost = cdist(start, goal, "sqeuclidean")
    found = cost[np.arange(count), finished(matching(start, goal))].sum()
    assert found == pytest.approx(cost[linear_sum_assignment(cost)].sum(), rel=1e-4)


@pytest.mark.parametrize(
    ("first", "second"),
    [(pictures.photo, pictures.silhouette), (pictures.letters, pictures.letters)],
)
def test_a_large_matching_is_within_a_tenth_of_the_optimum(first, second):
    start = fs.stipple(first(256, 256), count=3000).position
    goal = fs.stipple(second(256, 256), count=3000, seed=1).position
    cost, partner = cdist(start, goal, "sqeuclidean"), finished(matching(start, goal))
    assert sorted(partner) == list(range(3000))
    assert cost[np.arange(3000), partner].sum() < 1.1 * cost[linear_sum_assignment(cost)].sum()
