//! Variables in the program's scope.

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/variables.cl");
const NEEDS: &str = "__opencl_c_program_scope_global_variables";
const OPTIONS: &str = "-cl-std=CL3.0";
const ITEMS: usize = 40;

fn built(program: Program) -> Outcome<Program> {
    program.build(OPTIONS).map(|()| program)
}

fn change(gpu: &Gpu, program: &Program) -> Outcome {
    gpu.queue.launch(&program.kernel("change")?, ITEMS, &[]).map(drop)
}

fn check_after(gpu: &Gpu, program: &Program, changes: i64) -> Outcome {
    let got = gpu.compute::<[i64; 8]>(&program.kernel("look")?, ITEMS, &[])?;
    check::each(&format!("after {changes} changes"), &got, |id| {
        let (id, odd, counter) = (id as i64, id as i64 % 2, 40 + ITEMS as i64 * changes);
        let sum = (1 << 40) + changes + i64::from(b'z') + odd * (i64::from(b'a') - 7);
        let fixed = 5 + odd + i64::from(changes == 0);
        [id * changes, 4 << changes, sum, if odd == 1 { counter } else { 30 }, fixed, 2, counter, 0]
    })
}

case!(variables_last_between_launches, needs: NEEDS);
fn variables_last_between_launches(gpu: &Gpu) -> Outcome {
    let program = built(Program::from_source(gpu, &[SOURCE])?)?;
    check_after(gpu, &program, 0)?;
    change(gpu, &program)?;
    change(gpu, &program)?;
    check_after(gpu, &program, 2)?;
    let draw = || gpu.compute::<u32>(&program.kernel("draw")?, 1, &[]);
    check::same("a static variable", &[draw()?, draw()?].concat(), &[100, 101])?;
    let bytes: usize = program.build_info(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)?.value()?;
    check::ensure(bytes >= 4 * ITEMS + 8 + 16, format!("the variables take only {bytes} bytes"))
}

case!(variables_belong_to_one_program, needs: NEEDS);
fn variables_belong_to_one_program(gpu: &Gpu) -> Outcome {
    let program = built(Program::from_source(gpu, &[SOURCE])?)?;
    change(gpu, &program)?;
    check_after(gpu, &program, 1)?;
    check_after(gpu, &built(Program::from_binary(gpu, &program.binary()?)?)?, 0)?;
    check_after(gpu, &program, 1)
}

case!(variables_link, needs: NEEDS);
fn variables_link(gpu: &Gpu) -> Outcome {
    let [user, owner] = [
        "extern global int total; static global int own = 1; void add(int);
        kernel void k(global int *out) { add(own++); *out = total; }",
        "global int total = 500; static global int own = 20;
        void add(int x) { total += x + own++; }",
    ]
    .map(|source| {
        let object = Program::from_source(gpu, &[source])?;
        object.compile(OPTIONS, &[]).map(|()| object)
    });
    let kernel = Program::link(gpu, "", &[&user?, &owner?])?.kernel("k")?;
    let total = || gpu.compute::<i32>(&kernel, 1, &[]);
    check::same("the totals", &[total()?, total()?].concat(), &[521, 544])
}

case!(variables_of_the_largest_size, needs: NEEDS);
fn variables_of_the_largest_size(gpu: &Gpu) -> Outcome {
    let bytes = gpu.number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)?;
    let source = format!(
        "global uchar first[{bytes}], second[{bytes}];
        kernel void k(global uchar *out) {{
            size_t at = get_global_id(0) * ({bytes} - 1);
            out[get_global_id(0)] = (first[at] += 1 + get_global_id(0)) + (second[at] += 10);
        }}"
    );
    let kernel = built(Program::from_source(gpu, &[&source])?)?.kernel("k")?;
    let ends = || gpu.compute::<u8>(&kernel, 2, &[]);
    check::same("the ends", &[ends()?, ends()?].concat(), &[11, 12, 22, 24])
}
