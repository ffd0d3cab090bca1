// The gallery's kernels as a CUDA programmer would write them: the same algorithms, with no bounds checks.
#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__
constexpr unsigned THREADS = 256, REDUCING_BLOCKS = 1024, TILE = 16;

__device__ unsigned column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void saxpy(unsigned quads, float a, IN(float4) x, OUT(float4) y) {
    unsigned i = column();
    if (i >= quads) return;
    float4 u = x[i], v = y[i];
    y[i] = {v.x + a * u.x, v.y + a * u.y, v.z + a * u.z, v.w + a * u.w};
}

template <bool MAX> __device__ float combine(float a, float b) { return MAX ? fmaxf(a, b) : a + b; }

template <bool MAX> __device__ void reduce_block(float value, OUT(float) totals) {
    __shared__ float warps[THREADS / 32];
    for (int distance = 16; distance > 0; distance /= 2) value = combine<MAX>(value, __shfl_xor_sync(~0u, value, distance));
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (unsigned warp = 1; warp < THREADS / 32; warp++) value = combine<MAX>(value, warps[warp]);
    totals[blockIdx.x] = value;
}

template <bool MAX> __global__ void reduce(unsigned n, IN(float) x, OUT(float) totals) {
    float value = MAX ? __int_as_float(0xff800000) : 0;
    for (unsigned i = column(); i < n; i += gridDim.x * THREADS) value = combine<MAX>(value, x[i]);
    reduce_block<MAX>(value, totals);
}

__global__ void dot(unsigned quads, IN(float4) x, IN(float4) y, OUT(float) totals) {
    float sum = 0;
    for (unsigned i = column(); i < quads; i += gridDim.x * THREADS) {
        float4 u = x[i], v = y[i];
        sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
    }
    reduce_block<false>(sum, totals);
}

__device__ float normal_cdf(float x) {
    float t = 1 / (1 + 0.2316419f * fabsf(x));
    float poly = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.821256f + t * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * x * x) * poly;
    return x > 0 ? 1 - tail : tail;
}

__global__ void black_scholes(unsigned n, IN(float) draws, OUT(float) calls) {
    constexpr float STRIKE = 50, RATE = 0.02f, VOLATILITY = 0.3f;
    unsigned i = column();
    if (i >= n) return;
    float spot = 10 + 90 * draws[i], years = 1 + 9 * draws[i], spread = VOLATILITY * sqrtf(years);
    float d1 = (logf(spot / STRIKE) + (RATE + 0.5f * VOLATILITY * VOLATILITY) * years) / spread;
    calls[i] = spot * normal_cdf(d1) - STRIKE * expf(-RATE * years) * normal_cdf(d1 - spread);
}

__global__ void blur(int size, IN(float) image, OUT(float) blurred) {
    int y = row() + 2, x = column() + 2;
    if (y >= size - 2 || x >= size - 2) return;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) sum += image[(y + dy) * size + x + dx];
    blurred[y * size + x] = sum * 0.04f;
}

__global__ void mandelbrot(unsigned size, OUT(unsigned) steps) {
    if (row() >= size || column() >= size) return;
    float cx = 3.0f * column() / size - 2, cy = 3.0f * row() / size - 1.5f, x = 0, y = 0;
    unsigned step = 0;
    for (; step < 256 && x * x + y * y <= 4; step++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next;
    }
    steps[row() * size + column()] = step;
}

__global__ void matmul(int n, IN(float) a, IN(float) b, OUT(float) c) {
    int y = row(), x = column();
    if (y >= n || x >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

__global__ void matmul_tiled(int n, IN(float) a, IN(float) b, OUT(float) c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int y = row(), x = column(), ty = threadIdx.y, tx = threadIdx.x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = y < n && start + tx < n ? a[y * n + start + tx] : 0;
        b_tile[ty][tx] = start + ty < n && x < n ? b[(start + ty) * n + x] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    if (y < n && x < n) c[y * n + x] = sum;
}

__global__ void nbody(unsigned n, IN(float4) bodies, OUT(float3) accelerations) {
    unsigned i = column();
    if (i >= n) return;
    float4 here = bodies[i];
    float3 sum = {0, 0, 0};
    for (unsigned j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - here.x, dy = other.y - here.y, dz = other.z - here.z;
        float squared = dx * dx + dy * dy + dz * dz + 0.01f, pull = other.w / (squared * sqrtf(squared));
        sum.x += pull * dx, sum.y += pull * dy, sum.z += pull * dz;
    }
    accelerations[i] = sum;
}

__global__ void histogram(unsigned n, IN(float) samples, unsigned bins, unsigned *counts) {
    if (column() < n) atomicAdd(&counts[min(unsigned(samples[column()] * bins), bins - 1)], 1);
}

__global__ void diffuse(unsigned n, IN(float) from, OUT(float) to) {
    unsigned i = column();
    if (i < n) to[i] = from[i] + 0.25f * (from[max(i, 1u) - 1] - 2 * from[i] + from[min(i + 1, n - 1)]);
}

__global__ void bond_energies(unsigned n, IN(double3) positions, IN(uint2) bonds, IN(double2) params, OUT(double) energies) {
    unsigned i = column();
    if (i >= n) return;
    double3 a = positions[bonds[i].x], b = positions[bonds[i].y];
    double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z, dr = sqrt(dx * dx + dy * dy + dz * dz) - params[i].y;
    energies[i] = 0.5 * 143.9325 * params[i].x * dr * dr * (1 - 2 * dr + 7.0 / 12.0 * 4 * dr * dr);
}

__global__ void segment_sums(unsigned n, IN(double) values, IN(unsigned) offsets, OUT(double) sums) {
    unsigned i = column();
    if (i >= n) return;
    double sum = 0;
    for (unsigned k = offsets[i]; k < offsets[i + 1]; k++) sum += values[k];
    sums[i] = sum;
}
