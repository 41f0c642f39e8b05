uint churn(uint value, uint steps) {
    for (uint step = 0; step < steps; step++)
        value = (value ^ value >> 7) + step;
    return value;
}

kernel void step_on(global uint *values, uint steps) {
    values[get_global_id(0)] = churn(values[get_global_id(0)], steps);
}

kernel void count(global uint *total) {
    atomic_inc(total);
}

// It adds, so that a work-item which runs twice shows.
kernel void name_items(global uint *out, uint steps) {
    uint x = get_global_id(0), y = get_global_id(1);
    uint group = get_group_id(0) + get_num_groups(0) * get_group_id(1);
    out[x - get_global_offset(0) + get_global_size(0) * (y - get_global_offset(1))] +=
        churn(x + (y << 12), steps) + group;
    if (x == get_global_offset(0) && y % 100 == 0)
        printf("row %u\n", y);
}

kernel void spin(volatile global uint *flag) {
    while (*flag == 0) {}
}

kernel void add_texels(global uint *values, read_only image2d_t image) {
    values[get_global_id(0)] += read_imageui(image, (int2)(get_global_id(0), 1)).x;
}

#define WORDS 256

// Each writes `value` to as many words as it is told, then reads the word of its id.
kernel void through_private(global uint *out, uint value, uint words) {
    volatile uint array[WORDS];
    for (uint word = 0; word < words; word++)
        array[word] = value;
    out[get_global_id(0)] = array[get_global_id(0) % WORDS];
}

kernel void through_local(global uint *out, uint value, uint words, local uint *array) {
    for (uint word = get_local_id(0); word < words; word += get_local_size(0))
        array[word] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = array[get_global_id(0) % WORDS];
}

kernel void tell_address(global ulong *out, global uint *buffer) {
    *out = (ulong)buffer;
}

constant uint TABLE[4] = {1, 2, 3, 4};

// `places` are distances in words. Each kind of memory is read and written at all of them.
kernel void stray(global uint *seen, global const long *places, global uint *buffer,
                  constant uint *constants, global uint *absent, ulong address) {
    long place = places[get_global_id(0)];
    global uint *forged = (global uint *)address + get_global_id(0);
    global uint *either = place & 1 ? buffer : absent;
    volatile uint array[WORDS];
    for (uint word = 0; word < WORDS; word++)
        array[word] = 0;
    seen += 8 * get_global_id(0);
    seen[0] = buffer[place];
    seen[1] = constants[place];
    seen[2] = TABLE[place];
    seen[3] = absent[place];
    seen[4] = *forged;
    seen[5] = either[place];
    seen[6] = array[place];
    seen[7] = atomic_inc(buffer + place);
    buffer[place] = absent[place] = *forged = either[place] = array[place] = 1;
}
