use std::iter::successors;

use cruller_utests::inputs;

use super::trial::*;

cases![mandelbrot, collatz, binary_search, gcd, insertion_sort, ray_spheres];

fn mandelbrot(trial: &Trial) -> Result {
    const STEP: f64 = 3.0 / WIDTH as f64;
    mostly_near(&trial.run::<i32>(ITEMS, plane(), &[&(STEP as f32), &64])?, |i| {
        let c = ((i % WIDTH) as f64 * STEP - 2.0, (i / WIDTH) as f64 * STEP - 0.25);
        let orbit =
            successors(Some((0.0, 0.0)), |(x, y)| Some((x * x - y * y + c.0, 2.0 * x * y + c.1)));
        orbit.take(64).take_while(|(x, y)| x * x + y * y <= 4.0).count() as f64
    })
}

fn collatz(trial: &Trial) -> Result {
    let next = |&n: &u32| Some(if n % 2 == 1 { n.wrapping_mul(3).wrapping_add(1) } else { n / 2 });
    let steps = |i| successors(Some(i as u32 + 1), next).take(64).take_while(|&n| n != 1).count();
    exact(&trial.run(ITEMS, line(), &[&64])?, |i| steps(i) as u32)
}

fn binary_search(trial: &Trial) -> Result {
    let sorted: Vec<_> = (0..4096).map(|i| 2 * i + i % 3 / 2).collect();
    let keys = inputs::random_in(1, ITEMS, 0..8192);
    let got = trial.run(ITEMS, line(), &[&sorted, &keys, &4096])?;
    exact(&got, |i| sorted.binary_search(&keys[i]).map_or(-1, |place| place as i32))
}

fn gcd(trial: &Trial) -> Result {
    fn euclid(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { euclid(b, a % b) }
    }
    let [first, second] = [1, 2].map(|seed| inputs::random_in(seed, ITEMS, 1..1 << 20));
    exact(&trial.run(ITEMS, line(), &[&first, &second])?, |i| euclid(first[i], second[i]))
}

fn insertion_sort(trial: &Trial) -> Result {
    let mut keys = inputs::random::<i32>(1, 8 * ITEMS);
    let got = trial.run(keys.len(), line(), &[&keys])?;
    keys.chunks_mut(8).for_each(<[i32]>::sort);
    exact(&got, |i| keys[i])
}

fn ray_spheres(trial: &Trial) -> Result {
    const STEP: f64 = 1.0 / WIDTH as f64;
    let place = |r: &[f32]| [2.0 * r[0], r[1], 4.0 + r[2], 0.3 + 0.1 * r[3]];
    let spheres: Vec<_> = floats(1, 4 * 24).chunks(4).map(place).collect();
    mostly_near(&trial.run::<f32>(ITEMS, plane(), &[&spheres, &24, &(STEP as f32)])?, |i| {
        let (u, v) = ((i % WIDTH) as f64 * STEP - 0.5, (i / WIDTH) as f64 * STEP - 0.25);
        let depths = spheres.iter().map(|sphere| {
            let [x, y, z, radius] = sphere.map(f64::from);
            let along = (x * u + y * v + z) / (u * u + v * v + 1.0).sqrt();
            along - (radius * radius - x * x - y * y - z * z + along * along).sqrt()
        });
        // A miss gives NaN, which `min` passes over.
        depths.fold(100.0, f64::min)
    })
}
