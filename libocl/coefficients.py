"""Prints cl/real/coefficients.h: the constants and polynomials of the math functions."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import mpmath as mp

mp.mp.prec = 320
Function = Callable[[mp.mpf], mp.mpf]

# A polynomial's number of terms for `float` and for `double`. A type with none does without it.
Terms = tuple[int, int]


def define_list(name: str, items: Iterable[str]) -> None:
    lines = textwrap.wrap(", ".join(items), 94, break_on_hyphens=False)
    print(" \\\n    ".join([f"#define {name}", *lines]))


def fit(
    formula: str, function: Function, low: float, high: float, terms: int
) -> tuple[mp.mpf, ...]:
    """The polynomial that meets the function at the Chebyshev nodes, highest power first."""
    coefficients, error = mp.chebyfit(cache(function), [low, high], terms, error=True)
    print(f"\n// {formula} on [{low}, {high}], within {float(error):.1e} before rounding.")
    return tuple(coefficients)


def fit_weighted(
    formula: str, function: Function, weight: Function, high: float, terms: int
) -> tuple[mp.mpf, ...]:
    """The polynomial on [0, high] whose error times the weight has the least squares."""
    count = 8 * terms
    nodes = [high * mp.sin(mp.pi * (k + 0.5) / (2 * count)) ** 2 for k in range(count)]
    powers = mp.matrix([[weight(t) * t**n for n in reversed(range(terms))] for t in nodes])
    values = mp.matrix([weight(t) * function(t) for t in nodes])
    coefficients = mp.lu_solve(powers, values)
    error = mp.norm(powers * coefficients - values, mp.inf)
    print(f"\n// {formula} on [0, {high}], within {float(error):.1e} once weighted.")
    return tuple(coefficients)


@dataclass(frozen=True)
class Format:
    bits: int
    digits: int
    largest_exponent: int
    suffix: str

    def pick(self, terms: Terms) -> int:
        return terms[self.bits == 64]

    def literals(self, value: mp.mpf, parts: int, rounding: str = "n") -> list[str]:
        """Ever smaller numbers whose sum is the value. Rounding "d" gives them all its sign."""
        first = mp.fadd(value, 0, prec=self.digits, rounding=rounding if parts > 1 else "n")
        digits, exponent = float(first).hex().split("p")
        rest = self.literals(value - first, parts - 1, rounding) if parts > 1 else []
        return [f"{digits.rstrip('0')}p{exponent}{self.suffix}", *rest]

    def constant(self, name: str, value: mp.mpf, parts: int = 2, rounding: str = "n") -> None:
        for part, literal in enumerate(self.literals(value, parts, rounding)):
            print(f"#define {name}_{part} ({literal})")

    def two_over_pi(self) -> None:
        """As many digits as Payne and Hanek's reduction reads for the largest number."""
        count = (self.largest_exponent - self.digits - 1) // self.bits + 5
        value = int(2 * mp.mpf(2) ** (self.bits * (count - 1)) / mp.pi)
        shifts = reversed(range(0, count * self.bits, self.bits))
        print(f"\n// 2 / pi, from its whole part down, in {self.bits}-bit digits.")
        define_list("TWO_OVER_PI_DIGITS", (f"{(value >> s) % 2**self.bits:#x}" for s in shifts))

    def polynomial(
        self, name: str, formula: str, function: Function, low: float, high: float, terms: Terms
    ) -> None:
        if self.pick(terms):
            self.horner(name, fit(formula, function, low, high, self.pick(terms)))

    def horner(self, name: str, coefficients: Iterable[mp.mpf]) -> None:
        first, *others = (self.literals(value, 1)[0] for value in coefficients)
        print(f"HELPER real {name}_polynomial(real t) {{")
        print(f"    real sum = {first};")
        for literal in others:
            print(f"    sum = mad(sum, t, {literal});")
        print("    return sum;\n}")

    def odd(self, name: str, high: float, terms: Terms, prefix: str = "") -> None:
        """Fits P, where mpmath's function of that name is x + x^3 P(x^2)."""
        function = getattr(mp, name)

        def cubic(t: mp.mpf) -> mp.mpf:
            return (function(t**0.5) - t**0.5) / t**1.5

        formula = f"({name}(x) - x) / x^3 for t = x^2"
        self.polynomial(prefix + name, formula, cubic, NEAR_0, high, terms)


# Keeps the formulas from dividing by zero.
NEAR_0 = 1e-25


def exp2_tail(t: mp.mpf) -> mp.mpf:
    return (2**t - 1) / t


def expm1_tail(t: mp.mpf) -> mp.mpf:
    return (mp.expm1(t) - t) / t**2


def log_tail(t: mp.mpf) -> mp.mpf:
    return (mp.log1p(t) - t) / t**2


def log_series_tail(t: mp.mpf) -> mp.mpf:
    return 2 * (mp.atanh(t**0.5) - t**0.5) / t**1.5


def cos_tail(t: mp.mpf) -> mp.mpf:
    return (mp.cos(t**0.5) - 1) / t


def atanh_tail(t: mp.mpf) -> mp.mpf:
    return (mp.atanh(t**0.5) / t**0.5 - 1 - t / 3) / t**2


def scaled_erf(t: mp.mpf) -> mp.mpf:
    return mp.erf(t**0.5) / t**0.5


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = 2 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 2)


def log2_erfc(t: mp.mpf) -> mp.mpf:
    return mp.log(mp.erfc(t), 2)


def log_erfc_slope(t: mp.mpf) -> mp.mpf:
    return mp.log(mp.erfc(t)) / t


def effect_on_erf(t: mp.mpf) -> mp.mpf:
    """The relative change in erf(t) for a change in `log_erfc_slope`."""
    return t * mp.erfc(t) / mp.erf(t)


def lgamma_tail(t: mp.mpf) -> mp.mpf:
    return mp.loggamma(2 + t) / t


def stirling_tail(t: mp.mpf) -> mp.mpf:
    x = t**-0.5
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def gamma_tail(t: mp.mpf) -> mp.mpf:
    return (mp.rgamma(1 + t) - 1) / t


def section(real: Format) -> None:
    real.constant("HALF_PI", mp.pi / 2, 3)
    real.constant("PI", +mp.pi, 3, "d")
    real.constant("TWO_OVER_PI", 2 / mp.pi, 1)
    real.constant("LN_2", mp.log(2))
    real.constant("LOG2_E", 1 / mp.log(2))
    real.constant("LOG2_10", mp.log(10, 2))
    real.constant("LOG10_2", mp.log10(2), 2, "d")
    real.constant("LOG10_E", mp.log10(mp.e), 1)
    real.constant("LN_ROOT_2PI", mp.log(2 * mp.pi) / 2, 1)
    real.constant("LN_PI", mp.log(mp.pi), 1)
    real.constant("ROOT_HALF", mp.sqrt(0.5), 1)
    real.constant("EULER", +mp.euler, 1)
    real.constant("THIRD", mp.mpf(1) / 3)
    with mp.workprec(1500):
        real.two_over_pi()

    real.polynomial("exp2", "(2^t - 1) / t", exp2_tail, -0.501, 0.502, (6, 11))
    real.polynomial("exp2_unit", "(2^t - 1) / t", exp2_tail, NEAR_0, 1, (6, 0))
    real.polynomial("expm1", "(e^t - 1 - t) / t^2", expm1_tail, -0.35, 0.351, (6, 11))
    real.polynomial("log", "(ln(1 + t) - t) / t^2", log_tail, -0.3, 0.42, (9, 0))
    formula = "2 (atanh(x) - x) / x^3 for t = x^2"
    real.polynomial("log_series", formula, log_series_tail, NEAR_0, 0.03, (0, 7))
    real.polynomial("cos", "(cos(x) - 1) / t for t = x^2", cos_tail, NEAR_0, 0.64, (4, 7))
    real.odd("sin", 0.64, (3, 6))
    real.odd("sin", 2.52, (4, 8), prefix="broad_")
    real.odd("tan", 0.64, (7, 0))
    real.odd("asin", 0.25, (5, 13))
    real.odd("atan", 1, (9, 20))
    real.odd("sinh", 1, (4, 7))
    formula = "(atanh(x) - x - x^3 / 3) / x^5 for t = x^2"
    real.polynomial("atanh", formula, atanh_tail, NEAR_0, 0.03, (3, 7))
    real.polynomial("erf", "erf(x) / x for t = x^2", scaled_erf, NEAR_0, 1, (7, 0))
    if real.bits == 64:
        real.horner(
            "log_erfc", fit_weighted("ln(erfc(t)) / t", log_erfc_slope, effect_on_erf, 6, 21)
        )
    formula = "erfc(x) e^(x^2) (x + 2) for t = (x - 2) / (x + 2)"
    real.polynomial("erfc", formula, scaled_erfc, -1, 0.7 if real.bits == 32 else 0.87, (11, 26))
    real.polynomial("log2_erfc", "log2(erfc(t))", log2_erfc, 1, 4, (8, 0))
    real.polynomial("lgamma", "ln(gamma(2 + t)) / t", lgamma_tail, -0.5, 0.501, (9, 19))
    formula = "x (ln(gamma(x)) - Stirling's) for t = 1 / x^2"
    real.polynomial("stirling", formula, stirling_tail, NEAR_0, 0.005, (2, 4))

    terms = fit("(1 / gamma(1 + t) - 1) / t", gamma_tail, -0.5, 0.501, real.pick((13, 25)))
    define_list("GAMMA_WIDE_TERMS", ("{" + ",".join(real.literals(c, 2)) + "}" for c in terms))


def main() -> None:
    print("// Generated by coefficients.py.\n\n#if REAL_BITS == 32\n")
    section(Format(bits=32, digits=24, largest_exponent=127, suffix="f"))
    print("\n#else\n")
    section(Format(bits=64, digits=53, largest_exponent=1023, suffix=""))
    print("\n#endif")


if __name__ == "__main__":
    main()
