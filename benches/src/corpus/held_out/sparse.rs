use std::ops::Range;

use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![push_ranks, spmv_blocks, common_neighbours];

/// Each node has a few of the 32 nodes after it as neighbours, in rising order.
struct Graph {
    starts: Vec<i32>,
    targets: Vec<i32>,
}

impl Graph {
    fn new() -> Self {
        let [a, b, c] = [1, 2, 3].map(|seed| inputs::random::<u32>(seed, ITEMS));
        let (mut starts, mut targets) = (vec![0], Vec::new());
        for node in 0..ITEMS {
            let steps = (0..32).filter(|step| (a[node] & b[node] & c[node]) >> step & 1 == 1);
            targets.extend(steps.map(|step| node as i32 + 1 + step).filter(|&target| target < N));
            starts.push(targets.len() as i32);
        }
        Self { starts, targets }
    }

    fn edges(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }
}

fn push_ranks(trial: &Trial) -> Result {
    let (graph, ranks) = (Graph::new(), inputs::random_in(4, ITEMS, 0u32..1 << 24));
    let mut want = vec![0; ITEMS];
    let got = trial.update(&want, line(), &[&ranks, &graph.starts, &graph.targets])?;
    for (node, rank) in ranks.iter().enumerate() {
        for &target in &graph.targets[graph.edges(node)] {
            want[target as usize] += rank / graph.edges(node).len() as u32;
        }
    }
    exact(&got, |i| want[i])
}

fn spmv_blocks(trial: &Trial) -> Result {
    let graph = Graph::new();
    let (blocks, x) = (floats(4, 4 * graph.targets.len()), floats(5, 2 * ITEMS));
    let grid = Grid::new([ITEMS]);
    near(&trial.run(2 * ITEMS, grid, &[&graph.starts, &graph.targets, &blocks, &x])?, |i| {
        let term =
            |j: usize, k| blocks[4 * j + i % 2 * 2 + k] * x[2 * graph.targets[j] as usize + k];
        graph.edges(i / 2).map(|j| sum(2, |k| term(j, k))).sum()
    })
}

fn common_neighbours(trial: &Trial) -> Result {
    let (graph, steps) = (Graph::new(), inputs::random_in(4, ITEMS, 1..8));
    let pairs: Vec<_> =
        (0..N).zip(steps).flat_map(|(node, step)| [node, (node + step) % N]).collect();
    exact(&trial.run(ITEMS, line(), &[&pairs, &graph.starts, &graph.targets])?, |i| {
        let [a, b] = [0, 1].map(|k| &graph.targets[graph.edges(pairs[2 * i + k] as usize)]);
        a.iter().filter(|node| b.contains(node)).count() as i32
    })
}
