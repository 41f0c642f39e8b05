//! Which declarations and which forms of the built-ins a program gets.

use cruller_gen::chip::Chip;
use cruller_gen::compiler::Request;

use super::{compile, request};

fn ir(chip: Chip, prologue: &str, expression: &str) -> String {
    let source = format!(
        "{prologue}\nkernel void k(global float *out, float x, float y) {{ *out = {expression}; }}"
    );
    compile(&Request { chip, ..request(source, "") }).to_string()
}

#[test]
fn only_gen7_refines_the_reciprocal_root() {
    assert!(ir(Chip::Hsw, "", "rsqrt(x)").contains("fmul"));
    assert!(!ir(Chip::Bdw, "", "rsqrt(x)").contains("fmul"));
}

#[test]
fn a_small_constant_power_takes_no_logarithm() {
    for expression in ["pow(x, 2)", "pow(x, 0.5f)", "pown(x, 3)", "pow((float2)(x, y), 5).y"] {
        assert!(!ir(Chip::Skl, "", expression).contains("exp2"), "{expression}");
    }
    for expression in ["pow(x, y)", "pow(x, 2.5f)", "pown(x, 6)"] {
        assert!(ir(Chip::Skl, "", expression).contains("exp2"), "{expression}");
    }
}

#[test]
fn a_function_with_a_rare_case_leaves_a_loop_that_does_not_change_its_arguments() {
    let sum = "float sum(float x, float y, global float *p) {
        float sum = 0;
        while (*p > 0) sum += *p++ * pow(x, y);
        return sum;
    }";
    let text = ir(Chip::Skl, sum, "sum(x, y, out)");
    assert!(text.rfind("exp2").unwrap() < text.rfind("load").unwrap(), "{text}");
    assert_eq!(text.matches("exp2").count(), 1, "{text}");
}

#[test]
fn an_intel_function_is_declared_though_the_source_never_spells_it() {
    let pasted = "#define SHUFFLE intel_sub##_group_shuffle";
    assert!(ir(Chip::Skl, pasted, "SHUFFLE(x * get_local_id(0), 1u)").contains("shuffle"));
    // Without Intel's declarations, the call would quietly go to this overload.
    let overloaded = format!(
        "{pasted}\n__attribute__((overloadable)) int SHUFFLE(int x, int y) {{ return 0; }}"
    );
    assert!(ir(Chip::Skl, &overloaded, "SHUFFLE(x * get_local_id(0), 1u)").contains("shuffle"));
}
