//! Cuts the output into tiles. Their sizes depend on the extents alone, never on the number of threads,
//! and are computed at run time where the extents are dynamic.

use tensorlift_ir::ops::ScalarOp::{CeilDivUI, DivUI, MaxSI, MinSI, RemUI};
use tensorlift_ir::{Builder, Mixed};

use super::plan::{Plan, Side};
use super::recognise::{Contraction, Role};
use super::view::pick;

/// How many tiles there should be to share out, where the work allows.
const WANTED_TILES: i64 = 16;
/// The most bytes in a tile of the output, and in a copy of a tile's input: both stay in the L2 cache.
const OUTPUT_BYTES: i64 = 256 << 10;
const COPY_BYTES: i64 = 512 << 10;
/// The library repacks the columns for each tile, so tiles are tall rather than wide.
const TALL: i64 = 512;
const LEAST_ROWS: i64 = 64;
/// The bytes of the output that the library's widest kernel computes at once, along a row.
const PANEL_BYTES: i64 = 256;
/// How many multiplications take as long as one byte of memory traffic.
const WORK_PER_BYTE: i64 = 4;

pub(super) struct Tiling {
    pub extents: Vec<Mixed>,
    /// The size of a whole tile, and the number of tiles, along each loop.
    steps: Vec<Mixed>,
    counts: Vec<Mixed>,
    /// How many consecutive tiles it takes to be worth a thread.
    tiles_per_task: Mixed,
}

/// A box of the iteration space, which spans the whole depth.
pub(super) struct Tile {
    pub position: Vec<Mixed>,
    pub sizes: Vec<Mixed>,
}

fn clamp(b: &mut Builder, value: Mixed, low: impl Into<Mixed>, high: impl Into<Mixed>) -> Mixed {
    let bounded = b.index_op(MinSI, value, high);
    b.index_op(MaxSI, bounded, low)
}

/// `amount / divisor`, for a divisor that may be zero.
fn share(b: &mut Builder, amount: impl Into<Mixed>, divisor: Mixed) -> Mixed {
    let divisor = b.index_op(MaxSI, divisor, 1);
    b.index_op(DivUI, amount, divisor)
}

impl Tiling {
    pub fn new(b: &mut Builder, contraction: &Contraction, plan: &Plan, parallel_threshold: i64) -> Self {
        let extents = b.loop_extents(contraction.op);
        let extents: Vec<Mixed> = extents
            .iter()
            .zip(&contraction.extents)
            .map(|(&extent, known)| known.map_or(extent, Mixed::Static))
            .collect();
        let is_depth = |dim: usize| contraction.roles[dim] == Role::Depth;
        let (mut steps, mut counts) = (extents.clone(), extents.clone());
        for dim in 0..extents.len() {
            *if is_depth(dim) { &mut counts[dim] } else { &mut steps[dim] } = Mixed::Static(1);
        }
        let (elements, depth) = (b.product(&counts), b.product(&steps));
        let mut tiling = Self { extents, steps, counts, tiles_per_task: Mixed::Static(1) };

        let bytes = contraction.elem.bytes() as i64;
        let task_work = parallel_threshold.saturating_mul(WORK_PER_BYTE);
        let (even_area, least_area) = (share(b, elements, WANTED_TILES.into()), share(b, task_work, depth));
        let area = b.index_op(MaxSI, even_area, least_area);
        let area = b.index_op(MinSI, area, OUTPUT_BYTES / bytes);
        let longest_copy = share(b, COPY_BYTES / bytes, depth);
        let longest = |side: &Side| if side.needs_copy { longest_copy } else { Mixed::Static(i64::MAX) };

        let rows = b.product(&pick(&tiling.extents, &plan.rows.loops));
        let rows = b.index_op(MinSI, rows, TALL);
        let (columns, panel) = (share(b, area, rows), PANEL_BYTES / bytes);
        // Whole rows of an image seldom fill whole panels, and a wider tile wastes less of its last one.
        let [least_columns, good_columns] =
            if plan.columns.loops.len() > 1 { [2 * panel, 4 * panel] } else { [panel; 2] };
        let columns = b.index_op(MaxSI, columns, good_columns);
        let columns = clamp(b, columns, least_columns, longest(&plan.columns));
        let columns = tiling.cut(b, &plan.columns.loops, columns, panel);
        let rows = share(b, area, columns);
        let least_rows = if plan.columns.needs_copy { 2 * LEAST_ROWS } else { LEAST_ROWS };
        let rows = clamp(b, rows, least_rows, longest(&plan.rows));
        tiling.cut(b, &plan.rows.loops, rows, 1);

        let tile_work = b.product(&tiling.steps);
        let tiles_per_task = share(b, task_work, tile_work);
        tiling.tiles_per_task = b.index_op(MaxSI, tiles_per_task, 1);
        tiling
    }

    /// Cuts merged `loops` into even runs of about `length` elements, and returns their length. The inner
    /// loops stay whole, one loop is split, and those outside it take single steps.
    fn cut(&mut self, b: &mut Builder, loops: &[usize], mut length: Mixed, mut granule: i64) -> Mixed {
        for &dim in loops.iter().rev() {
            let (extent, wanted) = (b.index_op(MaxSI, self.extents[dim], 1), b.index_op(MaxSI, length, 1));
            let count = b.index_op(CeilDivUI, extent, wanted);
            let even = b.index_op(CeilDivUI, extent, count);
            let granules = b.index_op(CeilDivUI, even, granule);
            let rounded = b.mul(granules, granule);
            self.steps[dim] = b.index_op(MinSI, rounded, extent);
            self.counts[dim] = b.index_op(CeilDivUI, self.extents[dim], self.steps[dim]);
            (length, granule) = (b.index_op(DivUI, length, extent), 1);
        }
        b.product(&pick(&self.steps, loops))
    }

    /// Whether there may be other than one tile along a loop.
    pub fn cuts(&self, dim: usize) -> bool {
        self.counts[dim] != Mixed::Static(1)
    }

    /// Whether every tile starts at a multiple of `granule` along a loop.
    pub fn is_aligned(&self, dim: usize, granule: i64) -> bool {
        self.steps[dim].as_static().unwrap_or(1) % granule == 0
    }

    /// Builds the loops over the tiles, on threads unless there is surely just one task.
    pub fn for_each(&self, b: &mut Builder, body: impl FnOnce(&mut Builder, &Tile)) {
        let (tile_count, per_task) = (b.product(&self.counts), self.tiles_per_task);
        let run_task = |b: &mut Builder, task: Mixed| {
            let first = b.mul(task, per_task);
            if per_task == Mixed::Static(1) || tile_count == Mixed::Static(1) {
                let tile = self.tile(b, first);
                return body(b, &tile);
            }
            let end = b.add(first, per_task);
            let end = b.index_op(MinSI, end, tile_count);
            b.for_loop([first, end, 1.into()], &[], |b, number, _| {
                let tile = self.tile(b, number.into());
                body(b, &tile);
                Vec::new()
            });
        };
        match b.index_op(CeilDivUI, tile_count, per_task) {
            Mixed::Static(1) => run_task(b, 0.into()),
            task_count => drop(b.parallel_loop(task_count, |b, task| run_task(b, task.into()))),
        }
    }

    fn tile(&self, b: &mut Builder, mut number: Mixed) -> Tile {
        let mut tile = Tile { position: self.steps.clone(), sizes: self.steps.clone() };
        for dim in (0..self.steps.len()).rev() {
            let (extent, step, count) = (self.extents[dim], self.steps[dim], self.counts[dim]);
            let along = b.index_op(RemUI, number, count);
            number = b.index_op(DivUI, number, count);
            tile.position[dim] = b.mul(along, step);
            let divides = matches!((extent, step), (Mixed::Static(extent), Mixed::Static(step)) if extent % step.max(1) == 0);
            if !divides && step != extent && step != Mixed::Static(1) {
                let remaining = b.sub(extent, tile.position[dim]);
                tile.sizes[dim] = b.index_op(MinSI, remaining, step);
            }
        }
        tile
    }
}
