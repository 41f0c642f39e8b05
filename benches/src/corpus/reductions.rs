use cruller_utests::inputs;

use super::trial::*;

cases![reduce_sum, dot_product, scan_inclusive, scan_tree, histogram, bitonic_step];

const GROUPS: usize = ITEMS / GROUP;

fn reduce_sum(trial: &Trial) -> Result {
    let input = floats(1, ITEMS);
    let got = trial.run(GROUPS, line(), &[&input, &Value::Local(4 * GROUP), &N])?;
    near(&got, |group| sum(GROUP, |i| input[group * GROUP + i]))
}

fn dot_product(trial: &Trial) -> Result {
    let (a, b) = (floats(1, 16 * ITEMS), floats(2, 16 * ITEMS));
    within(1e-4, &trial.run::<f32>(GROUPS, line(), &[&a, &b, &(4 * N)])?, |group| {
        let stretch = |first: usize| sum(4 * GROUP, |i| a[first + i] * b[first + i]);
        (0..4).map(|turn| stretch(4 * (turn * ITEMS + group * GROUP))).sum()
    })
}

fn scan_inclusive(trial: &Trial) -> Result {
    let input = inputs::random_in(1, ITEMS, -1000..1000);
    let got = trial.run::<i32>(ITEMS, line(), &[&input, &Value::Local(4 * GROUP)])?;
    exact(&got, |i| input[i - i % GROUP..=i].iter().sum())
}

fn scan_tree(trial: &Trial) -> Result {
    let input = inputs::random_in(1, 2 * ITEMS, -1000..1000);
    let got = trial.run::<i32>(input.len(), line(), &[&input])?;
    exact(&got, |i| input[i - i % (2 * GROUP)..i].iter().sum())
}

fn histogram(trial: &Trial) -> Result {
    let (input, mut want) = (inputs::random::<u8>(1, 16 * ITEMS), [0u32; 256]);
    input.iter().for_each(|&byte| want[usize::from(byte)] += 1);
    exact(&trial.update(&[0; 256], line(), &[&input, &(16 * N)])?, |bin| want[bin])
}

fn bitonic_step(trial: &Trial) -> Result {
    let keys = inputs::random::<u32>(1, ITEMS);
    exact(&trial.update(&keys, line(), &[&64, &4])?, |i| {
        let takes_less = (i & 4 == 0) == (i & 64 == 0);
        if takes_less { keys[i].min(keys[i ^ 4]) } else { keys[i].max(keys[i ^ 4]) }
    })
}
