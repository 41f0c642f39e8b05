//! The options about floats reach the IR, also through a link.

use crate::ir::{Module, Op};
use cruller_gen::compiler::{Job, Request, Source};

use super::{compile, request};
use crate::frontend::{Notes, Options, Output, run};

const EXACT: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
const FLUSH: &str = "-cl-denorms-are-zero";

fn divisions(module: &Module) -> Vec<Op> {
    let ops = module.functions[0].insts().map(|inst| inst.op);
    ops.filter(|op| matches!(op, Op::Fdiv | Op::ExactDiv | Op::Sqrt | Op::ExactSqrt)).collect()
}

#[test]
fn only_singles_are_divided_inexactly() {
    for (value, options, expected) in [
        ("sqrt(a / b)", "", [Op::Fdiv, Op::Sqrt]),
        ("sqrt(a / b)", EXACT, [Op::ExactDiv, Op::ExactSqrt]),
        ("sqrt((float)(a / 3.0))", "", [Op::ExactDiv, Op::Sqrt]),
        ("sqrt((double)a / b)", "", [Op::ExactDiv, Op::ExactSqrt]),
    ] {
        let source =
            format!("kernel void k(global float *p, float a, float b) {{ *p = {value}; }}");
        assert_eq!(divisions(&compile(&request(source, options))), expected, "{value} {options}");
    }
}

/// Links a kernel with a function that divides, each compiled with its own options.
fn link(kernel_options: &str, function_options: &str) -> Module {
    let parts = [
        ("float f(float); kernel void k(global float *p) { *p = f(*p); }", kernel_options),
        ("float f(float x) { return x / 3.0f; }", function_options),
    ];
    let objects = parts.map(|(text, options)| {
        let job = Job::Compile(Source::named("part.cl", text));
        let request = Request { job, ..request("", options) };
        match run(&request, &Options::of(&request).unwrap(), &mut Notes::default()).unwrap() {
            Output::Object(bytes) => bytes,
            _ => panic!("compiling gives an object"),
        }
    });
    compile(&Request {
        job: Job::Link { objects: objects.into(), describes_arguments: false },
        ..request("", "")
    })
}

#[test]
fn a_link_keeps_the_stricter_mode() {
    let flushes = |module: Module| module.functions[0].kernel.as_ref().unwrap().flushes_denormals;
    assert!(flushes(link(FLUSH, FLUSH)));
    assert!(!flushes(link(FLUSH, "")));
    assert!(!flushes(link("", FLUSH)));
    assert_eq!(divisions(&link("", "")), [Op::Fdiv]);
    assert_eq!(divisions(&link("", EXACT)), [Op::ExactDiv]);
}

#[test]
fn statements_fuse_only_where_an_option_allows() {
    let source = "kernel void k(global float *p, float a, float b) { float c = a * b; *p -= c; }";
    for (options, fuses) in [("", false), ("-cl-mad-enable", true), ("-cl-fast-relaxed-math", true)]
    {
        let module = compile(&request(source, options));
        assert_eq!(
            module.functions[0].insts().any(|inst| inst.op == Op::MulAdd),
            fuses,
            "{options}"
        );
    }
}
