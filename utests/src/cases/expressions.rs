//! Checks a table of expressions on every pair of values, with uniform and per-lane operands.

use std::fmt::Debug;

use bytemuck::Pod;

use super::prelude::*;

const SOURCE: &str = include_str!("../../kernels/expressions.cl");
pub const COUNT: usize = 32;

/// What an expression may give.
#[derive(Clone, Copy, Debug)]
pub enum Want {
    Integer(i128),
    /// The bits of a float within `ulps` of the value. With 0, the value rounded to nearest.
    Float {
        value: f64,
        ulps: f64,
    },
    /// The same of a double, which no device may flush.
    Double {
        value: f64,
        ulps: f64,
    },
    Unspecified,
}

impl Want {
    fn admits(self, got: i64) -> bool {
        match self {
            Self::Integer(want) => got == want as i64,
            Self::Float { value, ulps } => is_near(f32::from_bits(got as u32), value, ulps),
            Self::Double { value, ulps } => is_near_double(f64::from_bits(got as u64), value, ulps),
            Self::Unspecified => true,
        }
    }
}

pub fn is_near(got: f32, want: f64, ulps: f64) -> bool {
    let (rounded, smallest) = (want as f32, f64::from(f32::MIN_POSITIVE));
    let exponent = want.abs().clamp(smallest, f32::MAX.into()).log2().floor();
    let ulp = exponent.exp2() * f64::from(f32::EPSILON);
    let may_flush = want != 0.0 && want.abs() < smallest;
    got.to_bits() == rounded.to_bits()
        || (got.is_nan() && want.is_nan())
        || (got == 0.0 && may_flush)
        || (ulps > 0.0 && (f64::from(got) - want).abs() <= ulps * ulp)
}

pub fn is_near_double(got: f64, want: f64, ulps: f64) -> bool {
    let ulp = want.abs() - want.abs().next_down();
    got.to_bits() == want.to_bits()
        || (got.is_nan() && want.is_nan())
        || (ulps > 0.0 && want.is_finite() && (got - want).abs() <= ulps * ulp)
}

type Model<T> = Box<dyn Fn(T, T, T) -> Want>;

/// Expressions in `a`, `b` and `c`, each with its meaning.
pub struct Table<T> {
    definitions: String,
    rows: Vec<(String, Model<T>)>,
}

impl<T: Copy + Debug> Table<T> {
    /// The definitions are OpenCL C, and must name the operands' type `T`.
    pub fn new(definitions: String) -> Self {
        Self { definitions, rows: Vec::new() }
    }

    pub fn add(&mut self, expression: &str, model: impl Fn(T, T, T) -> Want + 'static) {
        self.rows.push((expression.to_owned(), Box::new(model)));
    }

    /// `stored` holds `values` as the device does.
    pub fn check<S: Pod>(&self, gpu: &Gpu, values: &[T; COUNT], stored: &[S]) -> Outcome {
        let list: String = self.rows.iter().map(|(text, _)| format!(" \\\n  X({text})")).collect();
        let source = format!("{}\n#define EXPRESSIONS(X){list}\n{SOURCE}", self.definitions);
        let mut faults = Vec::new();
        for (name, group) in [
            ("lane_lane", COUNT),
            ("lane_uniform", COUNT),
            ("uniform_lane", COUNT),
            ("uniform_uniform", 1),
        ] {
            let out = gpu.output::<i64>(self.rows.len() * COUNT * COUNT)?;
            let range = Range::new([COUNT, COUNT]).local([group, 1]);
            gpu.run(&gpu.kernel(&source, name)?, range, &[&out, &gpu.input(stored)?])?;
            for ((text, model), got) in self.rows.iter().zip(gpu.read(&out)?.chunks(COUNT * COUNT))
            {
                let fault = first_fault(values, model, got);
                faults.extend(fault.map(|fault| format!("{name}: {text} {fault}")));
            }
        }
        check::ensure(faults.is_empty(), faults.join("\n"))
    }
}

fn first_fault<T: Copy + Debug>(values: &[T], model: &Model<T>, got: &[i64]) -> Option<String> {
    got.iter().enumerate().find_map(|(pair, &got)| {
        let (i, j) = (pair / COUNT, pair % COUNT);
        let [a, b, c] = [i, j, (i + 3 * j + 1) % COUNT].map(|index| values[index]);
        let want = model(a, b, c);
        (!want.admits(got)).then(|| {
            let got = match want {
                Want::Float { .. } => format!("{:?}", f32::from_bits(got as u32)),
                Want::Double { .. } => format!("{:?}", f64::from_bits(got as u64)),
                _ => format!("{got} ({got:#x})"),
            };
            format!("is {got}, expected {want:?}, with a = {a:?}, b = {b:?}, c = {c:?}")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_judged_in_ulps() {
        let two_up = 1.0f32.next_up().next_up();
        assert!(is_near(two_up, 1.0, 2.0));
        assert!(!is_near(two_up, 1.0, 1.5));
        assert!(!is_near(-0.0, 0.0, 0.0));
        assert!(!is_near(f32::NAN, 1.0, 4.0));
        assert!(!is_near(f32::MAX, f64::INFINITY, 4.0));
    }
}
