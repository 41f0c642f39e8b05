kernel void spmv_csr(global float *y, global const int *starts, global const int *columns,
                     global const float *values, global const float *x, int rows) {
    int row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++)
            sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}

// Rows are padded with the column -1.
kernel void spmv_ell(global float *y, global const int *columns, global const float *values,
                     global const float *x, int rows, int width) {
    int row = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < width; j++) {
        int column = columns[j * rows + row];
        if (column >= 0)
            sum += values[j * rows + row] * x[column];
    }
    y[row] = sum;
}

#define TEAM 8

// A team of work-items shares each row.
kernel void spmv_teams(global float *y, global const int *starts, global const int *columns,
                       global const float *values, global const float *x, local float *partial) {
    int id = get_local_id(0), member = id % TEAM, row = get_global_id(0) / TEAM;
    float sum = 0;
    for (int j = starts[row] + member; j < starts[row + 1]; j += TEAM)
        sum += values[j] * x[columns[j]];
    partial[id] = sum;
    for (int step = TEAM / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < step)
            partial[id] += partial[id + step];
    }
    if (member == 0)
        y[row] = partial[id];
}

kernel void relax_edges(global int *next, global const int *starts, global const int *targets,
                        global const int *lengths, global const int *distances) {
    size_t node = get_global_id(0);
    int distance = distances[node], end = starts[node + 1];
    for (int edge = starts[node]; edge < end; edge++)
        if (distance + lengths[edge] < distances[targets[edge]])
            atomic_min(&next[targets[edge]], distance + lengths[edge]);
}
