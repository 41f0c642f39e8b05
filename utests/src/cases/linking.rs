//! Objects, libraries and embedded headers.

use opencl_sys::*;

use super::prelude::*;

const MAIN: &str = "extern constant int table[3];
    int scaled(int);
    kernel void k(global int *out) { out[get_global_id(0)] = scaled(table[get_global_id(0)]); }";
const TABLE: &str = "constant int table[3] = {1, 20, 300};";
const SCALED: &str = "int scaled(int x) { return FACTOR * x; }";

fn object(gpu: &Gpu, source: &str, options: &str) -> Outcome<Program> {
    let program = Program::from_source(gpu, &[source])?;
    program.compile(options, &[]).map(|()| program)
}

fn objects(gpu: &Gpu) -> Outcome<[Program; 3]> {
    let main = object(gpu, MAIN, "-cl-kernel-arg-info")?;
    Ok([main, object(gpu, TABLE, "")?, object(gpu, SCALED, "-D FACTOR=7")?])
}

fn check_results(gpu: &Gpu, program: &Program, want: &[i32]) -> Outcome {
    check::same("the results", &gpu.compute(&program.kernel("k")?, want.len(), &[])?, want)
}

fn check_type(program: &Program, want: cl_program_binary_type) -> Outcome {
    check::equal("the binary type", program.build_info(CL_PROGRAM_BINARY_TYPE)?.value()?, want)
}

case!(link_objects);
fn link_objects(gpu: &Gpu) -> Outcome {
    let [main, table, scaled] = objects(gpu)?;
    check_type(&main, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)?;
    let (program, was_called) = Program::link_with_callback(gpu, &[&main, &table, &scaled])?;
    check::ensure(was_called, "the callback did not get the program")?;
    drop((main, table, scaled));
    check_type(&program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)?;
    check_results(gpu, &program, &[7, 140, 2100])
}

case!(link_reloaded_binaries);
fn link_reloaded_binaries(gpu: &Gpu) -> Outcome {
    let reload = |program: &Program, kind| {
        let reloaded = Program::from_binary(gpu, &program.binary()?)?;
        check_type(&reloaded, kind).map(|()| reloaded)
    };
    let [main, table, scaled] = objects(gpu)?;
    let library = Program::link(gpu, "-create-library", &[&table, &scaled])?;
    let library = reload(&library, CL_PROGRAM_BINARY_TYPE_LIBRARY)?;
    let main = reload(&main, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)?;
    let program = Program::link(gpu, "", &[&library, &main])?;
    let program = reload(&program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)?;
    program.build("")?;
    check_results(gpu, &program, &[7, 140, 2100])
}

case!(link_with_options);
fn link_with_options(gpu: &Gpu) -> Outcome {
    let [main, table, scaled] = objects(gpu)?;
    let library = Program::link(gpu, "-create-library -enable-link-options", &[&table, &scaled])?;
    let program = Program::link(gpu, "-cl-fast-relaxed-math", &[&library, &main])?;
    let name = program.kernel("k")?.argument_info(0, CL_KERNEL_ARG_NAME)?.text();
    check::equal("the argument's name", &*name, "out")?;
    check_results(gpu, &program, &[7, 140, 2100])
}

case!(link_keeps_static_names_apart);
fn link_keeps_static_names_apart(gpu: &Gpu) -> Outcome {
    let own = "static constant int base[1] = {N}; static int f(int i) { return base[i] + N; }";
    let first =
        format!("{own} kernel void other(global int *out) {{ *out = f(get_global_id(0)); }}");
    let second = format!(
        "{own} kernel void other(global int *);
        kernel void k(global int *out) {{ other(out); *out += f(get_global_id(0)); }}"
    );
    let inputs = [&object(gpu, &first, "-D N=1")?, &object(gpu, &second, "-D N=50")?];
    check_results(gpu, &Program::link(gpu, "", &inputs)?, &[102])
}

case!(embedded_headers);
fn embedded_headers(gpu: &Gpu) -> Outcome {
    let header = |text| Program::from_source(gpu, &[text]);
    let source = "#include <outer.h>\nkernel void k(global int *out) { *out = OUTER + INNER; }";
    let program = Program::from_source(gpu, &[source])?;
    let outer = header("#include \"deep/er/inner.h\"\n#define OUTER 100")?;
    for (text, want) in [("#define INNER 1", 101), ("#define INNER 2", 102)] {
        program.compile("", &[("outer.h", &outer), ("deep/er/inner.h", &header(text)?)])?;
        check_results(gpu, &Program::link(gpu, "", &[&program])?, &[want])?;
    }
    check::refused(
        "compiling without headers",
        program.compile("", &[]),
        CL_COMPILE_PROGRAM_FAILURE,
    )
}

case!(link_two_definitions);
fn link_two_definitions(gpu: &Gpu) -> Outcome {
    let [main, table, scaled] = objects(gpu)?;
    let outcome = Program::link(gpu, "", &[&main, &table, &scaled, &scaled]);
    check::refused("the link", outcome, CL_LINK_PROGRAM_FAILURE)
}
