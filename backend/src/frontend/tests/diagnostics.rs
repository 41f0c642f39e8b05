//! What a build accepts, and what it says when it does not.

use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Refusal, Request};
use cruller_gen::program::ArgumentKind;

use super::{compile, request};

fn refusal(source: &str, options: &str) -> (Refusal, String) {
    let reply = crate::process::build(&request(source, options));
    (reply.outcome.expect_err("the build fails"), reply.log)
}

#[test]
fn each_fault_is_named() {
    for (source, expected) in [
        ("kernel void k() {\n  int x = ;\n}", "test.cl:2:11: error: expected expression"),
        ("int f(int), g(); kernel void k(global int *p) { *p = f(1); }", "undefined function 'f'"),
        (
            "extern constant int v; kernel void k(global int *p) { *p = v; }",
            "undefined variable 'v'",
        ),
        ("kernel void k(global half *p) { half h = 1; }", "type '__private half' is not allowed"),
        (
            "constant sampler_t a = CLK_FILTER_NEAREST, b = CLK_FILTER_LINEAR;
            kernel void k(image2d_t i, global float4 *p) {
                *p = read_imagef(i, p->x > 0 ? a : b, p->yz);
            }",
            "can only be passed directly to a function",
        ),
        (
            "kernel void k(global int *p) { local int a[1 << 29]; *p = a[*p]; }",
            "local memory take more",
        ),
        (
            "int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); }
            kernel void k(global int *p) { *p = f(*p); }",
            "recursion: 'f' calls 'g' calls 'f'",
        ),
    ] {
        let (refusal, log) = refusal(source, "");
        assert_eq!(refusal, Refusal::BuildFailed);
        assert!(log.contains(expected), "{log}");
    }
}

#[test]
fn an_unknown_option_is_refused() {
    let expected = (Refusal::InvalidOptions, "error: unknown build option '-load'\n".into());
    assert_eq!(refusal("", "-load plugin.so"), expected);
}

#[test]
fn warnings_follow_the_options() {
    let source = "#warning careful\nkernel void k() {}";
    assert!(
        crate::process::build(&request(source, "")).log.contains("test.cl:1:2: warning: careful")
    );
    assert_eq!(crate::process::build(&request(source, "-w")).log, "");
    assert_eq!(refusal(source, "-Werror").0, Refusal::BuildFailed);
}

#[test]
fn a_file_as_editors_save_it_builds_like_a_clean_one() {
    let clean = request("#define A \\\n 7\nkernel void k(global int *p) { *p = A; }\n", "");
    let saved = b"\xEF\xBB\xBF// caf\xE9\r\n#define A \\\r\n 7\r\nkernel void k(global int *p) { *p = A; /* \xFC */ }\0";
    assert_eq!(compile(&request(saved, "-Werror")).to_string(), compile(&clean).to_string());
}

#[test]
fn joined_files_may_each_start_with_a_byte_order_mark() {
    let files = ["#define A 1\n", "typedef int B;", "constant char s[] = \"\u{feff}\";"];
    let user = "kernel void k(global B *p) { *p = s[*p] + A; }";
    let joined: String =
        files.iter().chain([&user]).map(|file| format!("\u{feff}{file}")).collect();
    assert_eq!(compile(&request(joined, "")).data.bytes, "\u{feff}\0".as_bytes());
}

#[test]
fn includes_start_from_the_requests_directory() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("my headers")).unwrap();
    std::fs::write(directory.path().join("my headers/a.h"), "#define A void").unwrap();
    std::fs::write(directory.path().join("b.h"), "#define B name").unwrap();
    let mut request =
        request("#include <a.h>\n#include \"b.h\"\nkernel A B() {}", "-I\"my headers\"");
    request.directory = directory.path().into();
    assert_eq!(compile(&request).functions[0].name, "name");
}

#[test]
fn only_what_is_offered_is_defined() {
    let source = "#if !cl_khr_local_int32_base_atomics || __OPENCL_VERSION__ != 300 \
        || !cl_khr_fp64 || !__IMAGE_SUPPORT__ || !cl_khr_subgroup_ballot || cl_khr_mipmap_image \
        || cl_khr_subgroup_rotate || cl_khr_fp16 != FROM_GEN8 \
        || __opencl_c_device_enqueue != (FROM_GEN8 && __OPENCL_C_VERSION__ == 300)
        #error
        #endif";
    for (chip, from_gen8) in [(Chip::Hsw, 0), (Chip::Skl, 1)] {
        for version in ["1.0", "1.1", "1.2", "3.0"] {
            let options = format!("-cl-std=CL{version} -DFROM_GEN8={from_gen8}");
            assert!(compile(&Request { chip, ..request(source, &options) }).functions.is_empty());
        }
    }
}

#[test]
fn a_signature_says_what_the_source_does() {
    let source = "typedef struct { char c; long l; } Pair;
        __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uint4)))
        kernel void k(global const float *restrict a, constant int *b, volatile local uint *c, float3 d, Pair e) {}";
    let signature = compile(&request(source, "")).functions.remove(0).kernel.unwrap().signature;
    assert_eq!(signature.required_local_size, Some([8, 2, 1]));
    assert_eq!(signature.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uint4)");
    let arguments = signature.arguments.iter();
    let seen: Vec<_> = arguments
        .map(|a| (&*a.name, &*a.type_name, a.kind, [a.is_const, a.is_restrict, a.is_volatile]))
        .collect();
    let expected = [
        ("a", "float*", ArgumentKind::GlobalBuffer, [true, true, false]),
        ("b", "int*", ArgumentKind::ConstantBuffer, [true, false, false]),
        ("c", "uint*", ArgumentKind::LocalBuffer, [false, false, true]),
        ("d", "float3", ArgumentKind::Value { bytes: 16 }, [false; 3]),
        ("e", "Pair", ArgumentKind::Value { bytes: 16 }, [false; 3]),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_panic_becomes_its_message() {
    assert_eq!(
        crate::process::guarded(|| panic!("lost {}", "here".len())).unwrap(),
        Err::<(), _>("lost 4".into())
    );
}
