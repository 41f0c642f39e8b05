typedef struct Node {
    global struct Node *next;
    ulong value;
} Node;

// Sums each work-item's list, doubles its values, and tells where it ended.
kernel void walk(global ulong2 *out, global const Node *heads) {
    ulong sum = 0;
    global Node *last = 0;
    for (global Node *node = heads[get_global_id(0)].next; node; node = node->next) {
        sum += node->value;
        node->value *= 2;
        last = node;
    }
    out[get_global_id(0)] = (ulong2)(sum, (ulong)last);
}

kernel void chain(global Node *nodes) {
    size_t id = get_global_id(0);
    nodes[id].next = id == 0 ? 0 : &nodes[id - 1];
}

// Reaches both ways from a pointer into the middle of an allocation.
kernel void around(global ushort *middle, constant ushort *addend, global ushort *none) {
    middle[(int)get_global_id(0) - 20] += *addend + (none == 0);
}
