use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![lattice_boltzmann, wave_tiled, bilateral];

fn lattice_boltzmann(trial: &Trial) -> Result {
    const X: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
    const Y: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
    let cells = inputs::random_in(1, 9 * ITEMS, 0.05f32..0.2);
    let grid = Grid::new([WIDTH, HEIGHT]).local([64, 1]);
    near(&trial.run(cells.len(), grid, &[&cells, &W, &H, &1.5f32])?, |i| {
        let (q, x, y) = (i / ITEMS, i as i32 % W, i as i32 % N / W);
        let from = |q: usize| ((y - Y[q]).rem_euclid(H) * W + (x - X[q]).rem_euclid(W)) as usize;
        let f = |q: usize| cells[q * ITEMS + from(q)];
        let density = sum(9, f);
        let [u, v] = [X, Y].map(|axis| sum(9, |q| f(q) * axis[q] as f32) / density);
        let along = f64::from(X[q]) * u + f64::from(Y[q]) * v;
        let weight = 4.0 / 9.0 / 4f64.powi(X[q].abs() + Y[q].abs());
        let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (u * u + v * v);
        1.5 * weight * density * shape - 0.5 * f64::from(f(q))
    })
}

fn wave_tiled(trial: &Trial) -> Result {
    let (before, now) = (floats(1, ITEMS), floats(2, ITEMS));
    let grid = Grid::new([WIDTH, HEIGHT]).local([8, 8]);
    near(&trial.update(&before, grid, &[&now, &W, &H, &0.25f32])?, |i| {
        let ring = |r: i32| sum(4, |k| now[beside(i, [r, -r, 0, 0][k], [0, 0, r, -r][k])]);
        let laplacian = -5.0 * f64::from(now[i]) + 4.0 / 3.0 * ring(1) - ring(2) / 12.0;
        f64::from(2.0 * now[i] - before[i]) + 0.25 * laplacian
    })
}

fn bilateral(trial: &Trial) -> Result {
    let input = floats(1, ITEMS);
    near(&trial.run(ITEMS, plane(), &[&input, &W, &H, &1, &0.5f32])?, |i| {
        let (mut weighted, mut total) = (0.0, 0.0);
        for (dx, dy) in (0..9).map(|k| (k % 3 - 1, k / 3 - 1)) {
            if (0..W).contains(&(i as i32 % W + dx)) && (0..H).contains(&(i as i32 / W + dy)) {
                let value = f64::from(input[beside(i, dx, dy)]);
                let difference = value - f64::from(input[i]);
                let weight = (-f64::from(dx * dx + dy * dy) / 8.0 - 2.0 * difference.powi(2)).exp();
                (weighted, total) = (weighted + weight * value, total + weight);
            }
        }
        weighted / total
    })
}
