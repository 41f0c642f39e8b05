typedef struct Link {
    char tag;
    global struct Link *next;
    long value;
} Link;

global uint zeros[40];
global ushort4 vector = (ushort4)(1, 2, 3, 4);
global Link last = {'z', NULL, 1L << 40}, first = {'a', &last, -7};
global uint table[4] = {10, 20, 30, 40};
global uint *global middle = &table[2];
constant uint fixed[3] = {5, 6, 7};
constant uint *global chosen = fixed + 1;

kernel void look(global long8 *out) {
    uint id = get_global_id(0);
    long sum = 0;
    for (global Link *link = id % 2 ? &first : &last; link; link = link->next)
        sum += link->value + link->tag;
    out[id] = (long8)(zeros[id], vector.w, sum, middle[id % 2], chosen[id % 2], middle - table, table[3], 0);
}

kernel void change(void) {
    uint id = get_global_id(0);
    zeros[id] += id;
    atomic_inc(&table[3]);
    if (id == 0) {
        vector *= (ushort)2;
        last.value++;
        chosen = fixed;
    }
}

uint next_number(void) {
    static global uint number = 100;
    return atomic_inc(&number);
}

kernel void draw(global uint *out) { *out = next_number(); }
