//! Functions that the work-items of a work-group or a sub-group call together.
//!
//! A row is an expression with its meaning. A kernel for each type evaluates all of a case's rows.

mod intel;
mod scalar;
mod sub_group;
mod work_group;

use std::fmt::Write;
use std::ops::Range as Span;

use opencl_sys::CL_KERNEL_WORK_GROUP_SIZE;
use scalar::{DOUBLE, HALF, Kind, Scalar};

use super::prelude::*;
use crate::features;

/// What one work-item knows, by the names that expressions use.
struct Lane<'a> {
    scalar: Scalar,
    /// Its place in its group, which has `x.len()`, or `n`, members.
    i: usize,
    /// The size of a whole group.
    most: usize,
    /// Each member's terms and factors.
    x: &'a [i128],
    y: &'a [i128],
    active: &'a [bool],
}

impl Lane<'_> {
    /// A member that differs from lane to lane.
    fn j(&self) -> usize {
        (5 * self.i + 3) % self.x.len()
    }

    /// A member that all lanes agree on, but that the compiler does not know.
    fn u(&self) -> usize {
        self.x.len() * 2 / 3
    }

    /// Nothing is defined about a member that is absent or inactive.
    fn of(&self, values: &[i128], member: usize) -> Option<i128> {
        self.active.get(member)?.then(|| values[member])
    }

    fn all(&self) -> Span<usize> {
        0..self.x.len()
    }

    fn active_in(&self, members: Span<usize>) -> impl DoubleEndedIterator<Item = usize> {
        members.filter(|&member| self.active.get(member) == Some(&true))
    }
}

type Meaning = Box<dyn Fn(&Lane) -> Option<i128>>;

struct Row {
    expression: String,
    meaning: Meaning,
    /// Whether the kernel asks before it stores a result. Storing an undefined one is a breach on
    /// the strict simulator.
    may_be_undefined: bool,
}

fn row(expression: impl ToString, meaning: impl Fn(&Lane) -> Option<i128> + 'static) -> Row {
    Row { expression: expression.to_string(), meaning: Box::new(meaning), may_be_undefined: true }
}

/// A name, an operand with its values, an identity and the operation.
type Operation = (&'static str, Operand, fn(Scalar) -> i128, fn(i128, i128) -> i128);
type Operand = (&'static str, fn(&Lane, usize) -> i128);
/// The start of a function's name, its further arguments, and the members that it takes in.
type Reach = (&'static str, &'static str, fn(&Lane) -> Span<usize>);

const TERM: Operand = ("x", |lane, member| lane.x[member]);

const ADD_MIN_MAX: [Operation; 3] = [
    ("add", TERM, |_| 0, i128::wrapping_add),
    ("min", TERM, Scalar::greatest, i128::min),
    ("max", TERM, Scalar::least, i128::max),
];

const REDUCE_AND_SCAN: [Reach; 3] = [
    ("reduce", "", |lane| lane.all()),
    ("scan_inclusive", "", |lane| 0..lane.i + 1),
    ("scan_exclusive", "", |lane| 0..lane.i),
];

fn folds(prefix: &str, reaches: &[Reach], operations: &[Operation]) -> Vec<Row> {
    let fold = |&(form, more, members): &Reach, &(name, operand, identity, combine): &Operation| {
        let row = row(format!("{prefix}_{form}_{name}({}{more})", operand.0), move |lane| {
            let values = lane.active_in(members(lane)).map(|member| operand.1(lane, member));
            Some(values.fold(identity(lane.scalar), combine))
        });
        Row { may_be_undefined: false, ..row }
    };
    reaches.iter().flat_map(|reach| operations.iter().map(move |it| fold(reach, it))).collect()
}

/// `all` and `any`, of predicates that go both ways, and are not 1 when true.
fn votes(prefix: &str) -> Vec<Row> {
    let holds = |lane: &Lane, member: usize| lane.x[member] & 14 != 0;
    vec![
        row(format!("{prefix}_all((int)x & 14) != 0"), move |lane| {
            Some(lane.active_in(lane.all()).all(|member| holds(lane, member)).into())
        }),
        row(format!("{prefix}_any((int)x & 14 ? 0 : -8) != 0"), move |lane| {
            Some(lane.active_in(lane.all()).any(|member| !holds(lane, member)).into())
        }),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Among {
    WorkGroup,
    SubGroup,
    /// The members of a sub-group that take a branch.
    ActiveLanes,
}

fn kernel_source(among: Among, scalar: Scalar, index: usize, rows: &[Row]) -> String {
    let name = scalar.name;
    let (i, n) = match among {
        Among::WorkGroup => ("get_local_id(0)", "get_local_size(0)"),
        _ => ("get_sub_group_local_id()", "get_sub_group_size()"),
    };
    let branch = if among == Among::ActiveLanes { "if (active[id])" } else { "" };
    let width = if index % 2 == 1 { "SIXTEEN" } else { "" };
    let mut text = format!(
        "#define T {name}
        {width} kernel void of_{name}(global T *out, global T *xs, global T *ys,
            global uchar *active, global uchar *defined) {{
            uint id = get_global_id(0), i = {i}, n = {n}, j = (5 * i + 3) % n, u = n * 2 / 3;
            T x = xs[id], y = ys[id], result;
            out += id * {0}, defined += id * {0};
            {branch} {{\n",
        rows.len()
    );
    for (index, Row { expression, may_be_undefined, .. }) in rows.iter().enumerate() {
        let guard =
            if *may_be_undefined { format!("if (defined[{index}])") } else { String::new() };
        let _ = writeln!(text, "result = {expression}; {guard} out[{index}] = result;");
    }
    text + "}}\n#undef T\n"
}

/// Checks the rows for each of these types that the device has.
fn check_rows(
    gpu: &Gpu,
    among: Among,
    scalars: &[Scalar],
    rows: fn(Scalar) -> Vec<Row>,
) -> Outcome {
    let (offered, mut scalars) = (features::offered(gpu)?, scalars.to_vec());
    for (scalar, extension) in [(HALF, "cl_khr_fp16"), (DOUBLE, "cl_khr_fp64")] {
        scalars.retain(|&other| other != scalar || offered.contains(extension));
    }
    let mut source = include_str!("../../../../kernels/optional/collectives.h").to_owned();
    for (index, &scalar) in scalars.iter().enumerate() {
        source += &kernel_source(among, scalar, index, &rows(scalar));
    }
    let mut faults = Vec::new();
    for scalar in scalars {
        let kernel = gpu.kernel_3_0(&source, &format!("of_{}", scalar.name))?;
        let largest: usize = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?;
        // 44 leaves a part of a sub-group, whatever their size.
        let launches = match among {
            Among::WorkGroup => vec![(1, 1.0), (44, 1.0), (largest.min(256), 1.0)],
            Among::SubGroup => vec![(44, 1.0)],
            Among::ActiveLanes => vec![(44, 1.0), (44, 0.7), (44, 0.2)],
        };
        for (local, share) in launches {
            let most =
                if among == Among::WorkGroup { local } else { kernel.sub_group_size(&[local])? };
            let active: Vec<_> = random::<f32>(3, 2 * local).iter().map(|&it| it < share).collect();
            faults.extend(launch(gpu, &kernel, scalar, &rows(scalar), [local, most], &active)?);
        }
    }
    check::ensure(faults.is_empty(), faults.join("\n"))
}

/// Returns the first fault of each row.
fn launch(
    gpu: &Gpu,
    kernel: &Kernel,
    scalar: Scalar,
    rows: &[Row],
    [local, most]: [usize; 2],
    active: &[bool],
) -> Outcome<Vec<String>> {
    let items = active.len();
    let (x, y) = (scalar.terms(items), scalar.factors(items));
    let of_item = |id: usize| {
        let i = id % local % most;
        let members = id - i..(id - i + most).min((id / local + 1) * local);
        let (x, y, active) = (&x[members.clone()], &y[members.clone()], &active[members]);
        let lane = Lane { scalar, i, most, x, y, active };
        rows.iter().map(move |row| (row.meaning)(&lane).filter(|_| active[i]))
    };
    let want: Vec<_> = (0..items).flat_map(of_item).collect();
    let defined = gpu.input(&Vec::from_iter(want.iter().map(|it| u8::from(it.is_some()))))?;
    let (out, active) = (
        gpu.output::<u8>(want.len() * scalar.bytes)?,
        gpu.input::<u8>(bytemuck::cast_slice(active))?,
    );
    let [xs, ys] = [&x, &y].map(|values| gpu.input(&scalar.encode(values)));
    gpu.run(kernel, Range::new([items]).local([local]), &[&out, &xs?, &ys?, &active, &defined])?;
    let (got, untouched) =
        (scalar.bits_of_each(&gpu.read(&out)?), poison::<u64>() >> (64 - 8 * scalar.bytes));
    let fault = |index: usize, id: usize| {
        let (at, name, expression) =
            (id * rows.len() + index, scalar.name, &rows[index].expression);
        let (got, want) = (got[at], want[at].map_or(untouched, |value| scalar.bits(value)));
        (got != want).then(|| {
            format!(
                "{name} {expression} is {got:#x}, expected {want:#x}, at {id} in {local} by {most}"
            )
        })
    };
    Ok((0..rows.len()).filter_map(|index| (0..items).find_map(|id| fault(index, id))).collect())
}

fn is_integer(scalar: Scalar) -> bool {
    scalar.kind != Kind::Float
}
