use cruller_utests::inputs;

use crate::corpus::trial::*;

cases![quantised_layer, skin_vertices];

fn quantised_layer(trial: &Trial) -> Result {
    const DEPTH: usize = 12;
    const SCALE: f32 = 1.0 / 512.0;
    let input = inputs::random::<i8>(1, 4 * DEPTH * HEIGHT);
    let weights = inputs::random::<i8>(2, 4 * DEPTH * WIDTH);
    let biases = inputs::random_in(3, WIDTH, -1000..1000);
    let got = trial.run(ITEMS, plane(), &[&input, &weights, &biases, &(DEPTH as i32), &SCALE])?;
    exact(&got, |i| {
        let (sample, neuron) = (i / WIDTH, i % WIDTH);
        let weight = |k: usize| i32::from(weights[4 * (k / 4 * WIDTH + neuron) + k % 4]);
        let terms = (0..4 * DEPTH).map(|k| i32::from(input[4 * DEPTH * sample + k]) * weight(k));
        ((biases[neuron] + terms.sum::<i32>()).max(0) as f32 * SCALE).round_ties_even() as i8
    })
}

fn skin_vertices(trial: &Trial) -> Result {
    let (numbers, skeleton) = (floats(1, 8 * ITEMS), floats(2, 12 * 24));
    let bones = inputs::random_in(3, 4 * ITEMS, 0u8..24);
    let mut vertices: Vec<u32> = bytemuck::cast_slice(&numbers).to_vec();
    for (vertex, bones) in vertices.chunks_mut(8).zip(bones.chunks(4)) {
        vertex[3] = bytemuck::pod_read_unaligned(bones);
    }
    near(&trial.run(3 * ITEMS, line(), &[&vertices, &skeleton])?, |i| {
        let vertex = &numbers[i / 3 * 8..];
        sum(4, |k| {
            let row = &skeleton[12 * usize::from(bones[i / 3 * 4 + k]) + i % 3 * 4..];
            vertex[4 + k] * (row[0] * vertex[0] + row[1] * vertex[1] + row[2] * vertex[2] + row[3])
        })
    })
}
