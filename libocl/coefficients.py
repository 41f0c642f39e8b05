"""Prints cl/real/coefficients.h: the constants and polynomials of the math functions."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import mpmath as mp

mp.mp.prec = 320
Function = Callable[[mp.mpf], mp.mpf]

# A polynomial's number of terms for `float` and for `double`.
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


@dataclass(frozen=True)
class Format:
    bits: int
    digits: int
    largest_exponent: int
    suffix: str

    def pick(self, terms: Terms) -> int:
        return terms[self.bits == 64]

    def literals(self, value: mp.mpf, parts: int) -> list[str]:
        """Ever smaller numbers whose sum is the value."""
        with mp.workprec(self.digits):
            nearest = +value
        digits, exponent = float(nearest).hex().split("p")
        rest = self.literals(value - nearest, parts - 1) if parts > 1 else []
        return [f"{digits.rstrip('0')}p{exponent}{self.suffix}", *rest]

    def constant(self, name: str, value: mp.mpf, parts: int = 2) -> None:
        for part, literal in enumerate(self.literals(value, parts)):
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
        coefficients = fit(formula, function, low, high, self.pick(terms))
        first, *others = (self.literals(value, 1)[0] for value in coefficients)
        print(f"HELPER real {name}_polynomial(real t) {{")
        print(f"    real sum = {first};")
        for literal in others:
            print(f"    sum = mad(sum, t, {literal});")
        print("    return sum;\n}")

    def odd(self, name: str, function: Function, high: float, terms: Terms) -> None:
        """Fits P, where function(x) = x + x^3 P(x^2)."""

        def cubic(t: mp.mpf) -> mp.mpf:
            return (function(t**0.5) - t**0.5) / t**1.5

        self.polynomial(name, f"({name}(x) - x) / x^3 for t = x^2", cubic, NEAR_0, high, terms)


# Keeps the formulas from dividing by zero.
NEAR_0 = 1e-25


def exp2_tail(t: mp.mpf) -> mp.mpf:
    return (2**t - 1) / t


def expm1_tail(t: mp.mpf) -> mp.mpf:
    return (mp.expm1(t) - t) / t**2


def log_tail(t: mp.mpf) -> mp.mpf:
    return (mp.log1p(t) - t) / t**2


def cos_tail(t: mp.mpf) -> mp.mpf:
    return (mp.cos(t**0.5) - 1) / t


def atanh_tail(t: mp.mpf) -> mp.mpf:
    return (mp.atanh(t**0.5) / t**0.5 - 1 - t / 3) / t**2


def scaled_erf(t: mp.mpf) -> mp.mpf:
    return mp.erf(t**0.5) / t**0.5


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = 2 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 2)


def stirling_tail(t: mp.mpf) -> mp.mpf:
    x = t**-0.5
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def gamma_tail(t: mp.mpf) -> mp.mpf:
    return (mp.rgamma(1 + t) - 1) / t


def section(real: Format) -> None:
    real.constant("HALF_PI", mp.pi / 2, 3)
    real.constant("TWO_OVER_PI", 2 / mp.pi, 1)
    real.constant("LN_2", mp.log(2))
    real.constant("LOG2_E", 1 / mp.log(2))
    real.constant("LOG2_10", mp.log(10, 2))
    real.constant("LOG10_2", mp.log10(2))
    real.constant("LOG10_E", mp.log10(mp.e), 1)
    real.constant("LN_ROOT_2PI", mp.log(2 * mp.pi) / 2, 1)
    real.constant("LN_PI", mp.log(mp.pi), 1)
    real.constant("ROOT_HALF", mp.sqrt(0.5), 1)
    real.constant("EULER", +mp.euler, 1)
    real.constant("THIRD", mp.mpf(1) / 3)
    with mp.workprec(1500):
        real.two_over_pi()

    real.polynomial("exp2", "(2^t - 1) / t", exp2_tail, -0.501, 0.502, (6, 11))
    real.polynomial("expm1", "(e^t - 1 - t) / t^2", expm1_tail, -0.35, 0.351, (6, 11))
    real.polynomial("log", "(ln(1 + t) - t) / t^2", log_tail, -0.3, 0.42, (9, 21))
    real.polynomial("cos", "(cos(x) - 1) / t for t = x^2", cos_tail, NEAR_0, 0.64, (4, 7))
    real.odd("sin", mp.sin, 0.64, (3, 6))
    real.odd("asin", mp.asin, 0.25, (5, 13))
    real.odd("atan", mp.atan, 1, (9, 20))
    real.odd("sinh", mp.sinh, 1, (4, 7))
    formula = "(atanh(x) - x - x^3 / 3) / x^5 for t = x^2"
    real.polynomial("atanh", formula, atanh_tail, NEAR_0, 0.03, (3, 7))
    real.polynomial("erf", "erf(x) / x for t = x^2", scaled_erf, NEAR_0, 1, (7, 12))
    formula = "erfc(x) e^(x^2) (x + 2) for t = (x - 2) / (x + 2)"
    real.polynomial("erfc", formula, scaled_erfc, -1, 0.7 if real.bits == 32 else 0.87, (11, 26))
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
