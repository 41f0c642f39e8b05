use cruller_utests::inputs;

use super::trial::*;

cases![
    saxpy,
    sgemv,
    sgemm_naive,
    sgemm_tiled,
    sgemm_blocked,
    transpose,
    nbody,
    nearest_centre,
    solve_batched
];

fn saxpy(trial: &Trial) -> Result {
    let (x, y) = (floats(1, 4 * ITEMS), floats(2, 4 * ITEMS));
    let got = trial.update(&y, Grid::new([4 * ITEMS]), &[&x, &1.5f32, &(4 * N)])?;
    near(&got, |i| (y[i] + 1.5 * x[i]).into())
}

fn sgemv(trial: &Trial) -> Result {
    let (a, x) = (floats(1, ITEMS * 24), floats(2, 24));
    near(&trial.run(ITEMS, line(), &[&a, &x, &24])?, |i| sum(24, |j| a[i * 24 + j] * x[j]))
}

fn sgemm(trial: &Trial, grid: Grid, [rows, n, depth]: [usize; 3]) -> Result {
    let (a, b) = (floats(1, rows * depth), floats(2, depth * n));
    let got = trial.run(rows * n, grid, &[&a, &b, &(n as i32), &(depth as i32)])?;
    near(&got, |i| sum(depth, |k| a[i / n * depth + k] * b[k * n + i % n]))
}

fn sgemm_naive(trial: &Trial) -> Result {
    sgemm(trial, plane(), [HEIGHT, WIDTH, 48])
}

fn sgemm_tiled(trial: &Trial) -> Result {
    sgemm(trial, plane().local([16, 16]), [HEIGHT, WIDTH, 64])
}

fn sgemm_blocked(trial: &Trial) -> Result {
    sgemm(trial, Grid::new([128, 128]).local([16, 8]), [512, 512, 24])
}

fn transpose(trial: &Trial) -> Result {
    let input = floats(1, 512 * 256);
    let grid = Grid::new([512, 256]).local([16, 16]);
    exact(&trial.run(input.len(), grid, &[&input, &512, &256])?, |i| input[i % 256 * 512 + i / 256])
}

fn nbody(trial: &Trial) -> Result {
    let bodies = floats(1, 4 * ITEMS);
    let pull = |i: usize, j: usize, axis: usize| {
        let d = [0, 1, 2].map(|axis| bodies[4 * j + axis] - bodies[4 * i + axis]);
        let square = d.iter().map(|d| d * d).sum::<f32>() + 0.1;
        d.get(axis).map_or(0.0, |d| d * bodies[4 * j + 3] / (square * square.sqrt()))
    };
    let got = trial.run(4 * ITEMS, line(), &[&bodies, &32, &0.1f32])?;
    near(&got, |i| sum(32, |j| pull(i / 4, j, i % 4)))
}

fn nearest_centre(trial: &Trial) -> Result {
    // Whole numbers, so that no choice turns on rounding.
    let whole = |seed, count| -> Vec<f32> {
        inputs::random::<i8>(seed, count).into_iter().map(f32::from).collect()
    };
    let (points, centres) = (whole(1, 8 * ITEMS), whole(2, 8 * 5));
    let distance = |i: usize, c: usize| {
        sum(8, |f| (points[f * ITEMS + i] - centres[c * 8 + f]).powi(2)) as u32
    };
    let got = trial.run(ITEMS, line(), &[&points, &centres, &N, &5, &8])?;
    exact(&got, |i| (0..5).min_by_key(|&c| distance(i, c)).map_or(-1, |c| c as i32))
}

fn solve_batched(trial: &Trial) -> Result {
    const COUNT: usize = ITEMS / 2;
    let (solutions, mut systems) = (floats(1, 4 * COUNT), floats(2, 20 * COUNT));
    for (id, row) in (0..COUNT).flat_map(|id| (0..4).map(move |row| (id, row))) {
        let at = |column: usize| (row * 5 + column) * COUNT + id;
        // One large entry in each row and column makes the system well conditioned.
        systems[at((row + id) % 4)] += 6.0;
        systems[at(4)] = sum(4, |column| systems[at(column)] * solutions[4 * id + column]) as f32;
    }
    let grid = Grid::new([COUNT]).local([64]);
    near(&trial.run(4 * COUNT, grid, &[&systems, &(COUNT as i32)])?, |i| solutions[i].into())
}
