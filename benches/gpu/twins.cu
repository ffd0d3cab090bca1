// Launches and times the twins, and cuBLAS.
#include "twins.cuh"
#include <algorithm>
#include <cmath>
#include <cublas_v2.h>
#include <string>
#include <vector>

struct Array {
    void *address;
    size_t bytes;
    template <class T> operator T *() const { return static_cast<T *>(address); }
};

static unsigned blocks(unsigned n, unsigned threads = THREADS) { return (n + threads - 1) / threads; }

// The last array is the result; `scratch` is as large as the largest.
static void launch(const std::string &name, unsigned n, const std::vector<Array> &a, Array scratch, cublasHandle_t blas) {
    dim3 wide(32, 8), rows(blocks(n, 32), blocks(n, 8));
    float one = 1, zero = 0;
    if (name == "copy") cudaMemcpyAsync(a[1], a[0], a[0].bytes, cudaMemcpyDeviceToDevice);
    if (name == "saxpy") saxpy<<<blocks(n / 4), THREADS>>>(n / 4, 2, a[0], a[1]);
    if (name == "dot") {
        dot<<<REDUCING_BLOCKS, THREADS>>>(n / 4, a[0], a[1], scratch);
        reduce<false><<<1, THREADS>>>(REDUCING_BLOCKS, scratch, a[2]);
    }
    if (name == "black_scholes") black_scholes<<<blocks(n), THREADS>>>(n, a[0], a[1]);
    if (name == "blur") blur<<<rows, wide>>>(n, a[0], a[1]);
    if (name == "mandelbrot") mandelbrot<<<rows, wide>>>(n, a[0]);
    if (name == "matmul") matmul<<<rows, wide>>>(n, a[0], a[1], a[2]);
    if (name == "matmul_tiled") matmul_tiled<<<dim3(blocks(n, TILE), blocks(n, TILE)), dim3(TILE, TILE)>>>(n, a[0], a[1], a[2]);
    if (name == "nbody") nbody<<<blocks(n, 128), 128>>>(n, a[0], a[1]);
    if (name == "histogram") histogram<<<blocks(n), THREADS>>>(n, a[0], a[1].bytes / 4, a[1]);
    if (name == "heat") {
        for (int round = 0; round < 100; round++) {
            diffuse<<<blocks(n), THREADS>>>(n, a[0], scratch);
            diffuse<<<blocks(n), THREADS>>>(n, scratch, a[0]);
        }
        reduce<true><<<REDUCING_BLOCKS, THREADS>>>(n, a[0], scratch);
        reduce<true><<<1, THREADS>>>(REDUCING_BLOCKS, scratch, a[1]);
    }
    if (name == "bond_stretch") {
        bond_energies<<<blocks(a[1].bytes / 8), THREADS>>>(a[1].bytes / 8, a[0], a[1], a[2], scratch);
        segment_sums<<<blocks(n), THREADS>>>(n, scratch, a[3], a[4]);
    }
    if (name == "cublas saxpy") cublasSaxpy(blas, n, &(one = 2), a[0], 1, a[1], 1);
    if (name == "cublas dot") {
        cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
        cublasSdot(blas, n, a[0], 1, a[1], 1, a[2]);
    }
    if (name == "cublas halves")
        cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a[1].address, CUDA_R_16F, n, a[0].address, CUDA_R_16F, n, &zero,
                     a[2].address, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    if (name.rfind("cublas matmul", 0) == 0) cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a[1], n, a[0], n, &zero, a[2], n);
}

// The median time in milliseconds, or -1, measured as Squall does: copy in, wait, and launch between two events.
// The last of the arrays receives the result.
extern "C" float measure(const char *name, unsigned n, int count, void **host, const size_t *bytes) {
    std::vector<Array> arrays(count);
    Array scratch;
    for (int i = 0; i < count; i++) cudaMalloc(&arrays[i].address, arrays[i].bytes = bytes[i]);
    cudaMalloc(&scratch.address, *std::max_element(bytes, bytes + count));
    cudaEvent_t start, end;
    cublasHandle_t blas;
    cudaEventCreate(&start), cudaEventCreate(&end), cublasCreate(&blas);
    std::vector<float> times(11);
    for (float &time : times) {
        for (int i = 0; i < count; i++) cudaMemcpy(arrays[i], host[i], bytes[i], cudaMemcpyHostToDevice);
        cudaDeviceSynchronize();
        cudaEventRecord(start);
        launch(name, n, arrays, scratch, blas);
        cudaEventRecord(end), cudaEventSynchronize(end), cudaEventElapsedTime(&time, start, end);
    }
    cudaMemcpy(host[count - 1], arrays.back(), bytes[count - 1], cudaMemcpyDeviceToHost);
    for (Array &array : arrays) cudaFree(array);
    cudaFree(scratch), cublasDestroy(blas), cudaEventDestroy(start), cudaEventDestroy(end);
    std::sort(times.begin(), times.end());
    return cudaGetLastError() == cudaSuccess ? times[times.size() / 2] : -1;
}
