//! The CTS's `math_brute_force`, reduced, in single and double precision, for scalars or every width.

use cruller_gen::chip::Chip;

use super::{Folders, Listing, Suite, cts};
use crate::error::Error;

pub const SCALARS: Suite = Suite {
    flags: "-w -[1024] -1 -m",
    chips: &[Chip::Skl],
    cases,
    known: include_str!("../../known/math.ron"),
    ..cts::suite("math")
};
pub const VECTORS: Suite = Suite { name: "math-vectors", flags: "-w -[1024] -m", ..SCALARS };

const FUNCTIONS: &str = "\
    acos acosh acospi add asin asinh asinpi assignment atan atan2 atan2pi atanh atanpi cbrt ceil \
    copysign cos cosh cospi divide divide_cr exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin \
    fmod fract frexp half_cos half_divide half_exp half_exp10 half_exp2 half_log half_log10 \
    half_log2 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan hypot ilogb isequal \
    isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal \
    isnotequal isordered isunordered ldexp lgamma lgamma_r log log10 log1p log2 logb mad maxmag \
    minmag modf multiply nan nextafter not pow pown powr remainder remquo rint rootn round rsqrt \
    signbit sin sincos sinh sinpi sqrt sqrt_cr subtract tan tanh tanpi trunc";

fn cases(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let tests = FUNCTIONS.split(' ').map(cts::test);
    cts::cases(folders, "math_brute_force/test_bruteforce", suite.flags, tests)
}
