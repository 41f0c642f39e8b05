//! Choosing a work-group size when the application leaves it open.

/// For a kernel that cannot tell how its work-items are grouped. If no size that divides `global`
/// keeps the lanes busy on neighbouring work-items, this gives one that leaves a remainder.
pub fn choose_freely(global: [u64; 3], limit: u64, simd: u64) -> [u64; 3] {
    let uniform = choose(global, limit, simd);
    let items: u64 = uniform.iter().product();
    // A remainder takes a walker of its own, which costs more than a few idle lanes.
    let fills_lanes = items * 8 >= items.next_multiple_of(simd) * 7;
    if fills_lanes && uniform[0] >= global[0].min(simd / 2) {
        return uniform;
    }
    let mut room = limit;
    global.map(|size| {
        let local = size.min(room);
        room /= local;
        local
    })
}

/// The largest size that divides `global` and has at most `limit` work-items, X first, since
/// neighbours in X usually touch neighbouring memory. Sizes that fill whole threads are preferred.
pub fn choose(global: [u64; 3], limit: u64, simd: u64) -> [u64; 3] {
    let divisors = |size: u64, limit: u64| {
        (1..=limit.min(size)).rev().filter(move |&n| size.is_multiple_of(n))
    };
    let candidates = divisors(global[0], limit).flat_map(|x| {
        divisors(global[1], limit / x)
            .flat_map(move |y| divisors(global[2], limit / (x * y)).map(move |z| [x, y, z]))
    });
    let items = |size: &[u64; 3]| size.iter().product::<u64>();
    // Small groups would be chosen for their whole threads, yet leave most of the GPU idle.
    let is_good = |size: &[u64; 3]| items(size).is_multiple_of(simd) && items(size) * 4 >= limit;
    candidates
        .clone()
        .find(is_good)
        .or_else(|| candidates.max_by_key(|size| (items(size), size[0])))
        .unwrap_or([1; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_divide_the_launch_and_fill_threads() {
        let chosen = |global| choose(global, 256, 16);
        assert_eq!(chosen([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(chosen([2000, 1, 1]), [80, 1, 1]);
        assert_eq!(chosen([1003, 1, 1]), [59, 1, 1]);
        assert_eq!(chosen([1009, 1, 1]), [1, 1, 1]);
        assert_eq!(chosen([1009, 512, 1]), [1, 256, 1]);
        assert_eq!(chosen([8, 8, 8]), [8, 8, 4]);
        assert_eq!(chosen([3, 5, 7]), [3, 5, 7]);
    }

    #[test]
    fn a_remainder_is_left_only_where_no_divisor_is_good() {
        let chosen = |global| choose_freely(global, 256, 16);
        assert_eq!(chosen([2000, 1, 1]), [80, 1, 1]);
        assert_eq!(chosen([1003, 1, 1]), [59, 1, 1]);
        assert_eq!(chosen([1009, 1, 1]), [256, 1, 1]);
        assert_eq!(chosen([1009, 512, 1]), [256, 1, 1]);
        assert_eq!(chosen([3, 65537, 1]), [3, 85, 1]);
        assert_eq!(chosen([5, 1, 1]), [5, 1, 1]);
    }
}
