//! The shuffles of `cl_intel_subgroups`, and its functions for narrow types.

use super::scalar::*;
use super::sub_group::{basic_rows, vector_rows};
use super::*;

/// A member of two sub-groups that lie end to end, holding `first` and `second`.
fn across(lane: &Lane, [first, second]: [&[i128]; 2], member: usize) -> Option<i128> {
    lane.of(if member < lane.most { first } else { second }, member % lane.most)
}

#[rustfmt::skip]
fn rows(scalar: Scalar) -> Vec<Row> {
    let down = |lane: &Lane, by| across(lane, [lane.x, lane.y], lane.i + by);
    let up = |lane: &Lane, by| across(lane, [lane.y, lane.x], lane.most + lane.i - by);
    let mut rows = vec![
        row("intel_sub_group_shuffle(x, j)", |lane| lane.of(lane.x, lane.j())),
        row("intel_sub_group_shuffle(x, 2)", |lane| lane.of(lane.x, 2)),
        row("intel_sub_group_shuffle_xor(x, j)", |lane| lane.of(lane.x, lane.i ^ lane.j())),
        row("intel_sub_group_shuffle_down(x, y, j)", move |lane| down(lane, lane.j())),
        row("intel_sub_group_shuffle_down(x, y, 3)", move |lane| down(lane, 3)),
        row("intel_sub_group_shuffle_up(y, x, j)", move |lane| up(lane, lane.j())),
        row("intel_sub_group_shuffle_up(y, x, u)", move |lane| up(lane, lane.u())),
    ];
    if scalar.bytes < 8 && scalar != HALF {
        rows.extend(vector_rows("intel_sub_group_shuffle", "j", |lane| lane.j()));
        rows.push(row("intel_sub_group_shuffle_down(V4(y, x), V4(x, y), u).w", move |lane| down(lane, lane.u())));
    }
    if scalar.bytes < 4 && is_integer(scalar) {
        rows.extend(basic_rows("intel_sub_group"));
    }
    rows
}

fn shuffles(gpu: &Gpu, scalars: &[Scalar]) -> Outcome {
    check_rows(gpu, Among::SubGroup, scalars, rows)
}

case!(intel_shuffles = |gpu| shuffles(gpu, &[FLOAT, UINT, LONG, DOUBLE, HALF]), needs: "cl_intel_subgroups");
case!(intel_char_functions = |gpu| shuffles(gpu, &[CHAR, UCHAR]), needs: "cl_intel_subgroups_char");
case!(intel_short_functions = |gpu| shuffles(gpu, &[USHORT, SHORT]), needs: "cl_intel_subgroups_short");
