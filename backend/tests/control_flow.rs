//! Random control-flow graphs, irreducible ones among them, keep their meaning when laid out, and
//! pass the register allocator's checker at every pressure.

use cruller_backend::ir::interpret::Environment;
use cruller_backend::ir::{
    BlockId, Builder, Comparison, Edge, Exit, Function, KernelInfo, Module, Op, Space, Type, Value,
};
use cruller_backend::{generate, passes};
use cruller_gen::chip::Chip;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Each block takes a budget of back edges and `width` values, mixes them, and branches anywhere.
/// The last stores them all in local memory.
fn random_kernel(seed: u64, width: usize) -> Function {
    let random = &mut SmallRng::seed_from_u64(seed);
    let mut function = Function::new("k");
    function.kernel = Some(KernelInfo::default());
    let blocks: Vec<BlockId> = (0..random.random_range(2..14))
        .map(|_| function.new_block(vec![Type::I32; width + 1]))
        .collect();
    let mut build = Builder::new(&mut function);
    let ids = [Op::LocalId(0), Op::GroupId(0)].map(|op| build.value(op, &[], Type::I32));
    let mut args = vec![20.into()];
    args.extend((0..width as u32).map(|index| build.add(*ids.choose(random).unwrap(), index)));
    build.exit(Exit::Jump(Edge { target: blocks[0], args }));
    for (position, &block) in blocks.iter().enumerate() {
        build.block = block;
        let mut values: Vec<Value> =
            build.function[block].params.iter().map(|&param| param.into()).collect();
        let Some(&near) = blocks[position + 1..].choose(random) else {
            values[0] = Space::Local.pointer(0);
            build.emit(Op::Store(Space::Local, 4), &values, &[]);
            build.exit(Exit::Return(Vec::new()));
            break;
        };
        for _ in 0..width.div_ceil(2) {
            let [a, b, dst] = [(); 3].map(|()| random.random_range(1..=width));
            values[dst] = build.binary(
                *[Op::Add, Op::Xor, Op::Mul].choose(random).unwrap(),
                values[a],
                values[b],
            );
        }
        let (far, bit) =
            (*blocks.choose(random).unwrap(), build.and(*values[1..].choose(random).unwrap(), 2));
        let mut condition = build.cmp(Comparison::Eq, bit, 0);
        if far <= block {
            values[0] = build.sub(values[0], 1);
            let may_repeat = build.cmp(Comparison::Slt, 0, values[0]);
            condition = build.and(condition, may_repeat);
        }
        let edges = [far, near].map(|target| {
            let mut args = values.clone();
            args.swap(random.random_range(1..=width), random.random_range(1..=width));
            Edge { target, args }
        });
        build.exit(Exit::Branch(condition, edges));
    }
    function
}

#[test]
fn layout_keeps_meaning_and_gives_single_entry_loops() {
    for seed in 0..3000 {
        let function = random_kernel(seed, 3);
        let mut laid_out = function.clone();
        passes::legalize(&mut laid_out, Chip::Skl, 16);
        laid_out.verify().unwrap();
        let edges: Vec<_> = laid_out
            .block_ids()
            .flat_map(|from| laid_out[from].exit.successors().map(move |to| (from, to)))
            .collect();
        for &(latch, header) in edges.iter().filter(|(from, to)| to <= from) {
            let inside = |block: &BlockId| (header..=latch).contains(block);
            let breaks_shape = |(from, to): &(BlockId, BlockId)| {
                let enters_midway = !inside(from) && inside(to) && *to != header;
                let second_latch = *to == header && from >= to && *from != latch;
                enters_midway
                    || second_latch
                    || *from == latch && *to != header && to.0 != latch.0 + 1
            };
            assert_eq!(
                edges.iter().find(|edge| breaks_shape(edge)),
                None,
                "seed {seed}\n{laid_out}"
            );
        }
        for id in 0..4 {
            let [expected, found] = [&function, &laid_out].map(|function| {
                let mut environment = Environment {
                    local_id: [id; 3],
                    group_id: [7; 3],
                    local: vec![0; 12],
                    ..Environment::default()
                };
                environment.run(&Module::default(), function, &[]).unwrap();
                environment.local
            });
            assert_eq!(found, expected, "seed {seed}\n{function}{laid_out}");
        }
    }
}

#[test]
fn pressure_narrows_and_then_spills() {
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..400 {
        let width = [3, 20, 80, 200][seed as usize % 4];
        let module = Module { functions: vec![random_kernel(seed, width)], ..Module::default() };
        let chip = [Chip::Skl, Chip::Ivb, Chip::Hsw, Chip::Chv, Chip::Icl][seed as usize % 5];
        let program =
            generate(module, chip, None).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let kernel = &program.kernels[0];
        assert!(width > 3 || kernel.simd >= 16, "seed {seed}");
        outcomes.insert((kernel.simd, kernel.scratch_bytes > 0));
    }
    assert_eq!(Vec::from_iter(outcomes), [(8, false), (8, true), (16, false), (32, false)]);
}
