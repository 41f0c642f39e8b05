//! Copies and fills against the modelled memory bus, and whether a map copies.

use std::hint::black_box;
use std::time::Instant;

use cruller_gen::chip::Chip;
use cruller_gen::simulator::bus_bytes_a_cycle;
use cruller_utests::cl::{Buffer, Gpu};
use cruller_utests::{check, inputs};
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use serde::{Deserialize, Serialize};

use crate::cost::{Cost, STATS_FILE};
use crate::{Result, child, verdict};

pub const CHIPS: [&str; 8] = ["ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "icl"];
/// Twice the modelled last-level cache.
const LARGE: usize = 8 << 20;
/// The least that the GPU is given.
const SMALL: usize = 256 << 10;
/// The offsets in the source and in the target, and the size.
const COPIES: [(usize, usize, usize); 6] = [
    (0, 0, LARGE),
    (4, 40, LARGE),
    (1, 0, LARGE),
    (3, 3, LARGE),
    (6, 61, LARGE - 1),
    (0, 0, SMALL),
];
/// The pattern's size, the offset and the size.
const FILLS: [(usize, usize, usize); 6] = [
    (1, 0, LARGE),
    (1, 3, LARGE - 1),
    (4, 4, LARGE),
    (16, 48, LARGE),
    (128, 128, LARGE),
    (4, 0, SMALL),
];
const BUFFER_BYTES: usize = LARGE + 256;
const LEAST_PERCENT: f64 = 90.0;
/// Of the time that the host takes to copy the buffer once.
const MOST_MAP_PERCENT: f64 = 5.0;

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// A name, and the bytes read and written for each modelled cycle.
    moves: Vec<(String, f64)>,
    /// A name, whether the GPU can use the memory in place, and the time of a map and an unmap, in
    /// percent of the host's for one copy.
    maps: Vec<(String, bool, f64)>,
}

fn moves(gpu: &Gpu, contents: &[u8]) -> Result<Vec<(String, f64)>> {
    let (source, target) = (gpu.input(contents)?, gpu.output::<u8>(BUFFER_BYTES)?);
    let (mut want, mut moves) = (gpu.read(&target)?, Vec::new());
    let mut run = |name: String, traffic: usize, want: &[u8], enqueue: &dyn Fn() -> Result| {
        let mut cost = Cost::default();
        cost.count(|| enqueue().and_then(|()| Ok(gpu.queue.finish()?)))?;
        check::same(&name, &gpu.read(&target)?, want)?;
        moves.push((name, traffic as f64 / cost.cycles as f64));
        Result::Ok(())
    };
    for (from, to, size) in COPIES {
        want[to..to + size].copy_from_slice(&contents[from..from + size]);
        let enqueue = || Ok(gpu.queue.copy(&source, from..from + size, &target, to).map(drop)?);
        run(format!("Copy {size} bytes from {from} to {to}"), 2 * size, &want, &enqueue)?;
    }
    for (width, to, size) in FILLS {
        let pattern = &contents[to..to + width];
        want[to..to + size].copy_from_slice(&pattern.repeat(size / width));
        let enqueue = || Ok(gpu.queue.fill(&target, to..to + size, pattern, &[]).map(drop)?);
        run(format!("Fill {size} bytes at {to}, pattern of {width}"), size, &want, &enqueue)?;
    }
    Ok(moves)
}

fn least_seconds(mut work: impl FnMut() -> Result) -> Result<f64> {
    (0..5).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        work().map(|()| least.min(start.elapsed().as_secs_f64()))
    })
}

/// A copy by the CPU shows in the time, and one by the GPU too, since simulating it takes longer.
fn maps(gpu: &Gpu, contents: &[u8]) -> Result<Vec<(String, bool, f64)>> {
    let mut spare = vec![0; contents.len()];
    let copy = least_seconds(|| {
        black_box(&mut spare).copy_from_slice(contents);
        Ok(())
    })?;
    let buffers = [
        ("a buffer", true, gpu.input(contents)?),
        ("ALLOC_HOST_PTR", true, Buffer::copy_of(gpu, CL_MEM_ALLOC_HOST_PTR, contents)?),
        ("USE_HOST_PTR, on a line", true, Buffer::in_host_memory(gpu, contents, 64)?.0),
        ("USE_HOST_PTR, within a line", false, Buffer::in_host_memory(gpu, contents, 16)?.0),
    ];
    let measure = |(name, is_in_place, buffer): (&str, bool, Buffer<u8>)| {
        let (flags, all) = (CL_MAP_READ | CL_MAP_WRITE, 0..contents.len());
        gpu.queue.map(&buffer, flags, all.clone(), |got| check::same(name, got, contents))?;
        let seconds = least_seconds(|| {
            gpu.queue.map(&buffer, flags, all.clone(), |_| Ok(()))?;
            Ok(gpu.queue.finish()?)
        })?;
        Ok((format!("Map {name}"), is_in_place, 100.0 * seconds / copy))
    };
    buffers.into_iter().map(measure).collect()
}

pub fn measure() -> Result<Figures> {
    let (gpu, contents) = (Gpu::open()?, inputs::random(1, BUFFER_BYTES));
    Ok(Figures { moves: moves(&gpu, &contents)?, maps: maps(&gpu, &contents)? })
}

pub fn report(chips: &[Chip]) -> Result<bool> {
    let mut all_met = true;
    for &chip in chips {
        let command = child::simulated(&["--sim", &chip.to_string(), "--stats", STATS_FILE])?;
        let Figures { moves, maps } = child::ask(command, &["transfer-figures"])?;
        println!("\nOn {chip}: copies and fills, of the modelled bus; maps, of a copy's time\n");
        for (name, bytes_a_cycle) in moves {
            let percent = 100.0 * bytes_a_cycle / bus_bytes_a_cycle(chip);
            let is_met = percent >= LEAST_PERCENT;
            println!("{name:<46}{percent:>6.1}%    at least {LEAST_PERCENT}%: {}", verdict(is_met));
            all_met &= is_met;
        }
        for (name, is_in_place, percent) in maps {
            let is_met = percent <= MOST_MAP_PERCENT;
            print!("{name:<46}{percent:>6.1}%    ");
            if is_in_place {
                println!("at most {MOST_MAP_PERCENT}%: {}", verdict(is_met));
                all_met &= is_met;
            } else {
                println!("no target: the GPU cannot use it in place");
            }
        }
    }
    Ok(all_met)
}
