//! Arguments chosen to find faults in math functions.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::real::Real;
use crate::cases::prelude::random;

/// How many arguments each way of choosing them gives.
const SAMPLES: usize = 384;

/// The float and the double that come nearest to a multiple of pi / 2.
const HARDEST_ANGLES: [f64; 2] = [7.729179e28, 5.319372648326541e255];

/// Where `lgamma` is zero.
const GAMMA_ROOTS: [f64; 8] = [
    1.0,
    2.0,
    -2.4570247382208006,
    -2.7476826467274127,
    -3.14358088834998,
    -3.955294284858598,
    -4.039361839740537,
    -9.000002755714823,
];

fn rounded<T: Real>(x: f64) -> f64 {
    T::nearest(&x.into()).into()
}

/// Edges of the type and of the functions' domains, with both signs.
pub fn special<T: Real>() -> Vec<f64> {
    let is_double = usize::from(T::DIGITS > 24);
    let (least, normal) = (T::next_after(0.0, 1.0), T::least_normal());
    let limits = [0.0, least, 3.0 * least, T::next_after(normal, 0.0), normal];
    let large = [T::next_after(f64::INFINITY, 0.0), f64::INFINITY, f64::NAN];
    let last_odd = libm::ldexp(1.0, T::DIGITS - 1) + 1.0;
    // Just below where `exp`, `cosh` and `tgamma` overflow.
    let ln_limit = f64::from(T::LIMIT) * LN_2;
    let brinks = [ln_limit - 1e-4, ln_limit + LN_2 - 1e-4, [35.04, 171.624][is_double]];
    let others = [0.25, 0.5, 1.0, 1.5, 2.0, 3.0, last_odd, HARDEST_ANGLES[is_double]];
    let all = [&limits[..], &large, &brinks, &others].concat();
    all.into_iter().map(rounded::<T>).flat_map(|x| [x, -x]).collect()
}

#[derive(Clone, Copy)]
enum Spread {
    Any,
    Unit,
    Moderate,
    NearOne,
    NearRightAngles,
    Halves,
    NearDenormal,
    NearGammaRoots,
}

impl Spread {
    fn draw<T: Real>(self, seed: u64) -> impl Iterator<Item = f64> {
        let draws = random::<u32>(seed, SAMPLES).into_iter().zip(random(seed + 100, SAMPLES));
        draws.map(move |(bits, unit): (_, f64)| {
            let (signed, below) = (2.0 * unit - 1.0, |limit: i32| (bits >> 8) as i32 % limit);
            let offset = libm::ldexp(signed, -below(T::DIGITS));
            rounded::<T>(match self {
                Self::Any => libm::ldexp(signed, T::LIMIT - below(2 * T::LIMIT + T::DIGITS)),
                Self::Unit => signed,
                Self::Moderate => libm::ldexp(signed, below(T::LIMIT.ilog2() as i32 + 2)),
                Self::NearOne => 1.0 + offset,
                Self::NearRightAngles => {
                    (unit * f64::from(below(T::DIGITS)).exp2()).ceil() * FRAC_PI_2
                }
                Self::Halves => f64::from(bits as i8) / 2.0,
                Self::NearDenormal => 64.0 * offset * T::least_normal(),
                Self::NearGammaRoots => GAMMA_ROOTS[bits as usize % GAMMA_ROOTS.len()] + offset,
            })
        })
    }
}

/// Random pairs, of which many have powers, quotients and remainders that are hard to get right.
pub fn drawn<T: Real>() -> Vec<[f64; 2]> {
    use Spread::*;
    let mixes = [
        (Any, Any),
        (Any, Unit),
        (Unit, Unit),
        (Moderate, Moderate),
        (Moderate, Halves),
        (NearOne, NearRightAngles),
        (NearRightAngles, Moderate),
        (Halves, Halves),
        (NearDenormal, NearDenormal),
        (NearGammaRoots, NearDenormal),
    ];
    let pairs = mixes.into_iter().zip(0..).flat_map(|((x, y), seed)| {
        x.draw::<T>(seed).zip(y.draw::<T>(seed + 50)).map(<[f64; 2]>::from)
    });
    // Powers over the whole range, of bases whose logarithms are all fraction.
    let powers = Unit.draw::<T>(20).zip(Unit.draw::<T>(21)).map(|(x, y)| {
        let base = rounded::<T>(1.0 + 0.45 * x);
        [base, rounded::<T>(y * f64::from(T::LIMIT + T::DIGITS) / base.log2())]
    });
    pairs.chain(powers).collect()
}
