//! Random arithmetic on integer vectors. C has none, so each statement is written twice: the host
//! gets structures, and an expression for each component.

use std::rc::Rc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::index;

use super::flow::Values;
use super::integer::Integer;
use super::values::{Variables, pick};

const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];
/// Wide vectors take long to compile, so they are rarer.
const LIKELY_WIDTHS: [usize; 8] = [2, 2, 3, 3, 4, 4, 8, 16];
const BINARY_FUNCTIONS: [&str; 8] =
    ["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"];
/// The length of `spool`, a private array for `vload` and `vstore`.
const SPOOL: usize = 19;

/// The variables `w0` and up, and `spool`, whose elements are those of `w0`.
pub struct Vectors {
    shapes: Vec<(Integer, usize)>,
    scalars: Rc<Variables>,
}

struct Vector {
    device: String,
    host: Vec<String>,
}

impl Vector {
    /// Casts each of the host's components to `kind`.
    fn new(kind: Integer, width: usize, device: String, host: impl Fn(usize) -> String) -> Self {
        Self { device, host: (0..width).map(|i| format!("(({kind})({}))", host(i))).collect() }
    }
}

fn either(device: &str, host: &str) -> String {
    format!("#ifdef __OPENCL_VERSION__\n{device}\n#else\n{host}\n#endif\n")
}

fn swizzle(variable: usize, components: &[usize]) -> Vector {
    let digits: String = components.iter().map(|i| format!("{i:x}")).collect();
    let host = components.iter().map(|i| format!("w{variable}.s{i:x}")).collect();
    Vector { device: format!("w{variable}.s{digits}"), host }
}

/// Evaluates all of the host's components before it assigns any.
fn host_assignment(places: &[String], operator: &str, values: &[String]) -> String {
    let assign = |(i, place)| format!("{place} {operator} held[{i}]; ");
    let assignments: String = places.iter().enumerate().map(assign).collect();
    format!("{{ ulong held[] = {{{}}}; {assignments}}}", values.join(", "))
}

impl Vectors {
    pub fn new(random: &mut SmallRng, scalars: Rc<Variables>) -> Self {
        let count = pick(random, &[2, 3, 6]);
        let shapes = (0..count).map(|_| (Integer::random(random), pick(random, &LIKELY_WIDTHS)));
        Self { shapes: shapes.collect(), scalars }
    }

    fn spool_offset(&self, random: &mut SmallRng, width: usize) -> String {
        let uniform = random.random();
        format!("(uint){} % {}", self.scalars.expression(random, 0, uniform), SPOOL - width + 1)
    }

    fn leaf(&self, random: &mut SmallRng, kind: Integer, width: usize) -> Vector {
        let name = kind.vector(width);
        let variable = random.random_range(0..self.shapes.len());
        let (from, length) = self.shapes[variable];
        let reinterpreted = width * kind.bits / from.bits;
        let choice = random.random_range(0..8);
        let mut components = |count| {
            let chosen: Vec<_> = (0..count).map(|_| random.random_range(0..length)).collect();
            swizzle(variable, &chosen)
        };
        match choice {
            0 => {
                let scalar = |_| format!("({kind}){}", self.scalars.expression(random, 0, false));
                let parts: Vec<_> = (0..width).map(scalar).collect();
                let device = format!("(({name})({}))", parts.join(", "));
                Vector::new(kind, width, device, |i| parts[i].clone())
            }
            1 => {
                let at = self.spool_offset(random, width);
                let device = format!("convert_{name}(vload{width}(0, spool + {at}))");
                Vector::new(kind, width, device, |i| format!("spool[{at} + {i}]"))
            }
            2 => {
                let Vector { device, host } = components(width);
                let host = |i: usize| format!("saturate({}, {})", host[i], kind.limits());
                Vector::new(kind, width, format!("convert_{name}_sat({device})"), host)
            }
            3 | 4 if width != 3 && WIDTHS.contains(&reinterpreted) => {
                let Vector { device, host } = components(reinterpreted);
                let part = |bit: usize, start: usize| {
                    let (whole, unsigned) = (&host[bit / from.bits], from.unsigned());
                    format!("(ulong)({unsigned}){whole} >> {} << {}", bit % from.bits, bit - start)
                };
                Vector::new(kind, width, format!("as_{name}({device})"), |i| {
                    let start = i * kind.bits;
                    let bits = (start..start + kind.bits).step_by(from.bits);
                    bits.map(|bit| part(bit, start)).collect::<Vec<_>>().join(" | ")
                })
            }
            _ => {
                let Vector { device, host } = components(width);
                Vector::new(kind, width, format!("convert_{name}({device})"), |i| host[i].clone())
            }
        }
    }

    fn expression(&self, random: &mut SmallRng, kind: Integer, width: usize, depth: u32) -> Vector {
        if depth == 0 {
            return self.leaf(random, kind, width);
        }
        let (name, unsigned) = (kind.vector(width), kind.unsigned().vector(width));
        let [Vector { device: x, host: xs }, Vector { device: y, host: ys }] =
            [depth - 1, 0].map(|depth| self.expression(random, kind, width, depth));
        let both = |device: String, host: &dyn Fn(&str, &str) -> String| {
            Vector::new(kind, width, format!("as_{name}({device})"), |i| host(&xs[i], &ys[i]))
        };
        let (count, limits) = (kind.bits - 1, kind.limits());
        match random.random_range(0..12) {
            0..3 => {
                let op = pick(random, &["+", "-", "*", "^", "&", "|"]);
                let device = format!("as_{unsigned}({x}) {op} as_{unsigned}({y})");
                both(device, &|x, y| format!("(ulong){x} {op} (ulong){y}"))
            }
            3 => both(format!("as_{unsigned}({x}) << as_{unsigned}({y})"), &|x, y| {
                format!("(ulong){x} << ({y} & {count})")
            }),
            4 => both(format!("{x} >> {y}"), &|x, y| format!("{x} >> ({y} & {count})")),
            5 => {
                let op = pick(random, &["<", ">=", "==", "&&"]);
                both(format!("{x} {op} {y}"), &|x, y| format!("-({x} {op} {y})"))
            }
            6 => both(format!("{x} > {y} ? ~{y} : {x}"), &|x, y| format!("{x} > {y} ? ~{y} : {x}")),
            7 => {
                let op = pick(random, &["/", "%"]);
                let text = |x: &str, y: &str| format!("{x} {op} (({y} & ({kind})63) + ({kind})1)");
                both(text(&x, &y), &text)
            }
            8 => {
                let function = pick(random, &["clz", "popcount"]);
                let host = |x: &str, _: &str| format!("host_{function}({x}, 0, {limits})");
                both(format!("{function}({x})"), &host)
            }
            _ => {
                let function = pick(random, &BINARY_FUNCTIONS);
                let host = |x: &str, y: &str| format!("host_{function}({x}, {y}, {limits})");
                both(format!("{function}({x}, {y})"), &host)
            }
        }
    }
}

impl Values for Vectors {
    fn declarations(&self) -> String {
        let declare = |(i, &(kind, width)): (usize, &(Integer, usize))| {
            let seed = if i % 3 == 1 { "b" } else { "a" };
            let value = |j| format!("({kind})(({seed} + {}) * 0x9e3779b97f4a7c15ul >> {j})", i + j);
            let values = (0..width).map(value).collect::<Vec<_>>().join(", ");
            let members: String = (0..width).map(|j| format!("{kind} s{j:x}; ")).collect();
            let name = kind.vector(width);
            let host = format!("struct {{ {members}}} w{i} = {{{values}}};");
            either(&format!("{name} w{i} = ({name})({values});"), &host)
        };
        let vectors: String = self.shapes.iter().enumerate().map(declare).collect();
        format!(
            "{vectors}{} spool[{SPOOL}] = {{a, 1, b, 2, a >> 8, 3, b >> 8}};\n",
            self.shapes[0].0
        )
    }

    fn assignment(&self, random: &mut SmallRng) -> String {
        let target = random.random_range(0..self.shapes.len());
        let (kind, length) = self.shapes[target];
        let width = pick(random, &LIKELY_WIDTHS).min(length);
        let depth = random.random_range(1..3);
        match random.random_range(0..8) {
            0 => format!("m1 ^= w{target}.s{:x};\n", random.random_range(0..length)),
            1 => {
                let value = self.expression(random, self.shapes[0].0, width, 0);
                let at = self.spool_offset(random, width);
                let places: Vec<_> = (0..width).map(|i| format!("spool[{at} + {i}]")).collect();
                let device = format!("vstore{width}({}, 0, spool + {at});", value.device);
                either(&device, &host_assignment(&places, "=", &value.host))
            }
            choice => {
                let operator = if choice == 2 { "=" } else { "^=" };
                let place = swizzle(target, &index::sample(random, length, width).into_vec());
                let value = self.expression(random, kind, width, depth);
                let device = format!("{} {operator} {};", place.device, value.device);
                either(&device, &host_assignment(&place.host, operator, &value.host))
            }
        }
    }

    fn fold(&self) -> String {
        let components =
            self.shapes.iter().enumerate().flat_map(|(i, &(_, width))| {
                (0..width).map(move |j| format!("FOLD(w{i}.s{j:x})\n"))
            });
        components.collect::<String>() + &format!("FOLD(spool[v0 % {SPOOL}])\n")
    }
}
