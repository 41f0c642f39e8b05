//! `cl_khr_subgroups` and the extensions of it.

use super::scalar::*;
use super::*;

/// Each size and kind. The Khronos suite has every type with every function.
const SAMPLE: &[Scalar] = &[CHAR, USHORT, UINT, INT, LONG, FLOAT, DOUBLE, HALF];

pub fn basic_rows(prefix: &str) -> Vec<Row> {
    let mut rows = folds(prefix, &REDUCE_AND_SCAN, &ADD_MIN_MAX);
    rows.push(row(format!("{prefix}_broadcast(x, u)"), |lane| lane.of(lane.x, lane.u())));
    rows
}

case!(sub_group_functions, needs: "cl_khr_subgroups __opencl_c_subgroups");
fn sub_group_functions(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::SubGroup, &[INT, UINT, LONG, ULONG, FLOAT, DOUBLE, HALF], |scalar| {
        let mut rows = basic_rows("sub_group");
        if scalar == INT || scalar == UINT {
            rows.extend(votes("sub_group"));
        }
        rows
    })
}

/// Rows for the first and last places of vectors that `call` takes from another member.
pub fn vector_rows(call: &str, index: &str, member: fn(&Lane) -> usize) -> Vec<Row> {
    let ends = [(2, '1'), (3, '2'), (4, '3'), (8, '7'), (16, 'f')].map(|(width, last)| {
        let vector = format!("{call}(V{width}(y, x), {index})");
        [
            row(format!("{vector}.s0"), move |lane| lane.of(lane.y, member(lane))),
            row(format!("{vector}.s{last}"), move |lane| lane.of(lane.x, member(lane))),
        ]
    });
    ends.into_iter().flatten().collect()
}

case!(sub_group_extended_types, needs: "cl_khr_subgroup_extended_types");
fn sub_group_extended_types(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::SubGroup, &[CHAR, UCHAR, USHORT, SHORT, FLOAT, LONG], |scalar| {
        let mut rows = vector_rows("sub_group_broadcast", "u", |lane| lane.u());
        if scalar.bytes < 4 {
            rows.extend(basic_rows("sub_group"));
        }
        rows
    })
}

fn first_active(lane: &Lane) -> Option<usize> {
    lane.active_in(lane.all()).next()
}

case!(sub_group_non_uniform_vote, needs: "cl_khr_subgroup_non_uniform_vote");
fn sub_group_non_uniform_vote(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::ActiveLanes, SAMPLE, |scalar| {
        let mut rows = vec![row("sub_group_non_uniform_all_equal(y) != 0", |lane| {
            Some(lane.active_in(lane.all()).all(|member| lane.y[member] == lane.y[lane.i]).into())
        })];
        if scalar == INT || scalar == UINT {
            rows.extend(votes("sub_group_non_uniform"));
            rows.push(row("sub_group_elect() != 0", |lane| {
                Some((first_active(lane)? == lane.i).into())
            }));
        }
        rows
    })
}

/// The bits of `x` that stand for members.
fn own_bits(lane: &Lane) -> u64 {
    lane.x[lane.i] as u64 & ((1 << lane.x.len()) - 1)
}

fn mask(members: impl Iterator<Item = usize>) -> Option<i128> {
    Some(members.map(|member| 1 << member).sum())
}

#[rustfmt::skip]
fn ballot_rows() -> Vec<Row> {
    let count = |lane: &Lane, end: usize| Some((own_bits(lane) & ((1 << end) - 1)).count_ones().into());
    vec![
        row("sub_group_ballot(x & 2).x", |lane| mask(lane.active_in(lane.all()).filter(|&it| lane.x[it] & 2 != 0))),
        row("any(sub_group_ballot(1).yzw != 0)", |_| Some(0)),
        row("sub_group_inverse_ballot(BALLOT(0x9e3779b9 * n)) != 0", |lane| Some((0x9e37_79b9 * lane.x.len() as i128) >> lane.i & 1)),
        row("sub_group_ballot_bit_extract(BALLOT(x), j) != 0", |lane| Some(lane.x[lane.i] >> lane.j() & 1)),
        row("sub_group_ballot_bit_count(BALLOT(x))", move |lane| count(lane, lane.x.len())),
        row("sub_group_ballot_inclusive_scan(BALLOT(x))", move |lane| count(lane, lane.i + 1)),
        row("sub_group_ballot_exclusive_scan(BALLOT(x))", move |lane| count(lane, lane.i)),
        row("sub_group_ballot_find_lsb(BALLOT(x))", |lane| (own_bits(lane) != 0).then(|| own_bits(lane).trailing_zeros().into())),
        row("sub_group_ballot_find_msb(BALLOT(x))", |lane| own_bits(lane).checked_ilog2().map(Into::into)),
        row("get_sub_group_eq_mask().x", |lane| Some(1 << lane.i)),
        row("get_sub_group_lt_mask().x", |lane| mask(0..lane.i)),
        row("get_sub_group_le_mask().x", |lane| mask(0..=lane.i)),
        row("get_sub_group_gt_mask().x & MEMBERS", |lane| mask(lane.i + 1..lane.x.len())),
        row("get_sub_group_ge_mask().x & MEMBERS", |lane| mask(lane.i..lane.x.len())),
    ]
}

case!(sub_group_ballot, needs: "cl_khr_subgroup_ballot");
fn sub_group_ballot(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::ActiveLanes, SAMPLE, |scalar| {
        let mut rows = vec![
            row("sub_group_broadcast_first(x)", |lane| lane.of(lane.x, first_active(lane)?)),
            row("sub_group_non_uniform_broadcast(x, u)", |lane| lane.of(lane.x, lane.u())),
            row("sub_group_non_uniform_broadcast(V3(y, x), 1).z", |lane| lane.of(lane.x, 1)),
        ];
        if scalar == INT || scalar == UINT {
            rows.extend(ballot_rows());
        }
        rows
    })
}

fn operations(scalar: Scalar) -> Vec<Operation> {
    const FACTOR: Operand = ("y", |lane, member| lane.y[member]);
    const PREDICATE: Operand = ("x & 6", |lane, member| (lane.x[member] & 6 != 0).into());
    let mut operations = ADD_MIN_MAX.to_vec();
    operations.push(("mul", FACTOR, |_| 1, i128::wrapping_mul));
    if is_integer(scalar) {
        operations.push(("and", TERM, |_| !0, |a, b| a & b));
        operations.push(("or", TERM, |_| 0, |a, b| a | b));
        operations.push(("xor", TERM, |_| 0, |a, b| a ^ b));
    }
    if scalar == INT {
        operations.push(("logical_and", PREDICATE, |_| 1, |a, b| a & b));
        operations.push(("logical_or", PREDICATE, |_| 0, |a, b| a | b));
        operations.push(("logical_xor", PREDICATE, |_| 0, |a, b| a ^ b));
    }
    operations
}

/// A logical function may return any true value.
fn with_plain_truths(mut rows: Vec<Row>) -> Vec<Row> {
    rows.iter_mut()
        .filter(|row| row.expression.contains("logical"))
        .for_each(|row| row.expression += " != 0");
    rows
}

case!(sub_group_non_uniform_arithmetic, needs: "cl_khr_subgroup_non_uniform_arithmetic");
fn sub_group_non_uniform_arithmetic(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::ActiveLanes, &[UCHAR, SHORT, ULONG, INT, FLOAT, HALF], |scalar| {
        with_plain_truths(folds("sub_group_non_uniform", &REDUCE_AND_SCAN, &operations(scalar)))
    })
}

case!(sub_group_clustered_reduce, needs: "cl_khr_subgroup_clustered_reduce");
fn sub_group_clustered_reduce(gpu: &Gpu) -> Outcome {
    const CLUSTERS: [Reach; 4] = [
        ("reduce", ", 1", |lane| lane.i..lane.i + 1),
        ("reduce", ", 2", |lane| lane.i & !1..(lane.i | 1) + 1),
        ("reduce", ", 8", |lane| lane.i & !7..(lane.i | 7) + 1),
        ("reduce", ", 4", |lane| lane.i & !3..(lane.i | 3) + 1),
    ];
    check_rows(gpu, Among::ActiveLanes, &[CHAR, USHORT, LONG, INT, DOUBLE, FLOAT], |scalar| {
        let clusters = &CLUSTERS[if scalar == INT { 0 } else { 3 }..];
        with_plain_truths(folds("sub_group_clustered", clusters, &operations(scalar)))
    })
}

case!(sub_group_shuffle, needs: "cl_khr_subgroup_shuffle");
fn sub_group_shuffle(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::ActiveLanes, SAMPLE, |_| {
        vec![
            row("sub_group_shuffle(x, j)", |lane| lane.of(lane.x, lane.j())),
            row("sub_group_shuffle(x, u)", |lane| lane.of(lane.x, lane.u())),
            row("sub_group_shuffle_xor(x, 3)", |lane| lane.of(lane.x, lane.i ^ 3)),
            row("sub_group_shuffle_xor(x, j)", |lane| lane.of(lane.x, lane.i ^ lane.j())),
        ]
    })
}

case!(sub_group_shuffle_relative, needs: "cl_khr_subgroup_shuffle_relative",
    issue: "Intel's driver moves the upper eight lanes' bytes under the lower eight's mask");
fn sub_group_shuffle_relative(gpu: &Gpu) -> Outcome {
    check_rows(gpu, Among::ActiveLanes, SAMPLE, |_| {
        vec![
            row("sub_group_shuffle_up(x, 1)", |lane| lane.of(lane.x, lane.i.checked_sub(1)?)),
            row("sub_group_shuffle_up(x, j)", |lane| {
                lane.of(lane.x, lane.i.checked_sub(lane.j())?)
            }),
            row("sub_group_shuffle_down(x, 2)", |lane| lane.of(lane.x, lane.i + 2)),
            row("sub_group_shuffle_down(x, j)", |lane| lane.of(lane.x, lane.i + lane.j())),
        ]
    })
}
