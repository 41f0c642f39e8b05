//! Which built-ins the relaxing options replace.

use super::{compile, request};

/// Whether an expression in `x` and `v` is left to the hardware's sine.
fn uses_the_instruction(expression: &str, options: &str) -> bool {
    let source =
        format!("kernel void k(global float *out, float x, float3 v) {{ *out = {expression}; }}");
    compile(&request(source, options)).to_string().contains("= sin ")
}

#[test]
fn only_the_unsafe_options_relax_built_ins() {
    for expression in ["sin(x)", "sin(v).z", "tan(x)", "sincos(x, out + 1)", "sincos(v, &v).y"] {
        assert!(uses_the_instruction(expression, "-cl-fast-relaxed-math"), "{expression}");
        assert!(uses_the_instruction(expression, "-cl-unsafe-math-optimizations"), "{expression}");
        assert!(!uses_the_instruction(expression, "-cl-finite-math-only -cl-mad-enable"));
    }
}

#[test]
fn a_built_in_keeps_the_accuracy_of_those_that_it_calls() {
    assert!(!uses_the_instruction("half_sin(x)", "-cl-fast-relaxed-math"));
    assert!(!uses_the_instruction("sin((double)x)", "-cl-fast-relaxed-math"));
    assert!(uses_the_instruction("native_sin(x)", ""));
}
