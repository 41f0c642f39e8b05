use std::ops;

use cruller_utests::inputs;

use super::trial::*;

cases![spmv_csr, spmv_ell, spmv_teams, relax_edges];

/// Compressed rows of uneven length, whose entries lie near the diagonal.
struct Pattern {
    starts: Vec<u32>,
    columns: Vec<u32>,
}

impl Pattern {
    fn new(rows: usize, longest: usize) -> Self {
        let mut offsets = inputs::random_in(1, rows * longest, 0..512).into_iter();
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for (row, length) in inputs::random_in(2, rows, 1..=longest).into_iter().enumerate() {
            columns.extend(offsets.by_ref().take(length).map(|by| ((row + by) % rows) as u32));
            starts.push(columns.len() as u32);
        }
        Self { starts, columns }
    }

    fn row(&self, row: usize) -> ops::Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}

fn spmv(trial: &Trial, rows: usize, longest: usize, last: &dyn Input) -> Result {
    let pattern = Pattern::new(rows, longest);
    let Pattern { starts, columns } = &pattern;
    let (values, x) = (floats(3, columns.len()), floats(4, rows));
    let got = trial.run(rows, line(), &[starts, columns, &values, &x, last])?;
    near(&got, |i| pattern.row(i).map(|j| f64::from(values[j] * x[columns[j] as usize])).sum())
}

fn spmv_csr(trial: &Trial) -> Result {
    spmv(trial, ITEMS, 12, &N)
}

fn spmv_teams(trial: &Trial) -> Result {
    spmv(trial, ITEMS / 8, 64, &Value::Local(4 * GROUP))
}

fn spmv_ell(trial: &Trial) -> Result {
    let pattern = Pattern::new(ITEMS, 12);
    let column = |row, j| pattern.row(row).nth(j).map(|entry| pattern.columns[entry] as usize);
    let columns: Vec<_> =
        (0..12 * ITEMS).map(|i| column(i % ITEMS, i / ITEMS).map_or(-1, |c| c as i32)).collect();
    let (values, x) = (floats(3, columns.len()), floats(4, ITEMS));
    let got = trial.run(ITEMS, line(), &[&columns, &values, &x, &N, &12])?;
    near(&got, |i| sum(12, |j| column(i, j).map_or(0.0, |c| values[j * ITEMS + i] * x[c])))
}

fn relax_edges(trial: &Trial) -> Result {
    let graph = Pattern::new(ITEMS, 8);
    let lengths = inputs::random_in(3, graph.columns.len(), 1..100);
    let distances = inputs::random_in(4, ITEMS, 0..200);
    let mut want: Vec<i32> = distances.clone();
    for (node, distance) in distances.iter().enumerate() {
        for edge in graph.row(node) {
            let target = &mut want[graph.columns[edge] as usize];
            *target = (distance + lengths[edge]).min(*target);
        }
    }
    let rest: [&dyn Input; 4] = [&graph.starts, &graph.columns, &lengths, &distances];
    exact(&trial.update(&distances, line(), &rest)?, |i| want[i])
}
