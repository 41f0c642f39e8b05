use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![decision_forest, edit_distance, probable_primes];

fn decision_forest(trial: &Trial) -> Result {
    const FEATURES: usize = 6;
    const TREES: usize = 4;
    const NODES: usize = 255;
    let (samples, thresholds) = (floats(1, FEATURES * ITEMS), floats(2, TREES * NODES));
    let features = inputs::random_in(3, TREES * NODES, -1..FEATURES as i32);
    let node = |at: usize| {
        let left = (at + at % NODES + 1) as i32;
        let feature = match at % NODES {
            0 => features[at].max(0),
            place if place < NODES / 2 => features[at],
            _ => -1,
        };
        [feature, thresholds[at].to_bits() as i32, left, left + 1]
    };
    let nodes: Vec<_> = (0..TREES * NODES).map(node).collect();
    let roots: Vec<_> = (0..TREES).map(|tree| (tree * NODES) as i32).collect();
    let rest: [&dyn Input; 5] = [&samples, &(FEATURES as i32), &nodes, &roots, &(TREES as i32)];
    near(&trial.run(ITEMS, line(), &rest)?, |i| {
        let leaf = |tree: usize| {
            let mut at = tree * NODES;
            while let Ok(feature) = usize::try_from(nodes[at][0]) {
                let goes_right = samples[i * FEATURES + feature] >= thresholds[at];
                at = nodes[at][2 + usize::from(goes_right)] as usize;
            }
            thresholds[at]
        };
        sum(TREES, leaf) / TREES as f64
    })
}

fn edit_distance(trial: &Trial) -> Result {
    const WORDS: usize = ITEMS / 2;
    let (mut words, query) = (inputs::random_in(1, 16 * WORDS, b'a'..b'f'), b"decade".to_vec());
    let lengths = inputs::random_in(2, WORDS, 2usize..9);
    words.chunks_mut(16).zip(&lengths).for_each(|(word, &length)| word[length] = 0);
    let got = trial.run(WORDS, Grid::new([WORDS]), &[&words, &query, &(query.len() as i32)])?;
    exact(&got, |i| {
        let mut row: Vec<_> = (0..=query.len() as u8).collect();
        for letter in &words[16 * i..][..lengths[i]] {
            let mut next = vec![row[0] + 1];
            for (j, wanted) in query.iter().enumerate() {
                next.push((row[j] + u8::from(letter != wanted)).min(row[j + 1].min(next[j]) + 1));
            }
            row = next;
        }
        row[query.len()]
    })
}

fn probable_primes(trial: &Trial) -> Result {
    const COUNT: usize = ITEMS / 8;
    const FIRST: i32 = 100_001;
    exact(&trial.run(COUNT, Grid::new([COUNT]).local([32]), &[&FIRST])?, |i| {
        let n = FIRST as u64 + 2 * i as u64;
        let power =
            (0..20).rev().fold(1, |power, bit| ((power * power) << ((n - 1) >> bit & 1)) % n);
        i32::from(power == 1 && (3..12).all(|divisor| !n.is_multiple_of(divisor)))
    })
}
