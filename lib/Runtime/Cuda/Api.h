// The few parts of the CUDA driver's interface that we use, declared here so
// that the build needs no toolkit. Names and values are those of cuda.h.

#ifndef TILEJIT_RUNTIME_CUDA_API_H
#define TILEJIT_RUNTIME_CUDA_API_H

#include "Support/Errors.h"

#include <array>

namespace tilejit::cuda {

/// A context, stream, event, module or function.
using Handle = void *;

enum class Attribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxBlockDimY = 3,
  MaxBlockDimZ = 4,
  MultiprocessorCount = 16,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedMemoryPerBlockOptin = 97,
};

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventDisableTiming = 2;
inline constexpr unsigned kGreenContextDefaultStream = 1;
inline constexpr int kResourceSm = 1;
inline constexpr int kFunctionMaxDynamicSharedSizeBytes = 8;
inline constexpr int kCaptureModeRelaxed = 2;
inline constexpr int kJitErrorLogBuffer = 5;
inline constexpr int kJitErrorLogBufferSizeBytes = 6;
inline constexpr int kLaunchProgrammaticStreamSerialization = 6;
inline constexpr int kTensorMapL2Promotion256B = 3;

struct LaunchAttribute {
  int id = 0;
  alignas(8) std::array<int, 16> value{};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes = 0;
  Handle stream = nullptr;
  const LaunchAttribute *attributes = nullptr;
  unsigned attributeCount = 0;
};

struct alignas(64) EncodedTensorMap {
  std::array<uint64_t, 16> opaque;
};

/// A CUdevResource that holds SMs.
struct alignas(8) SmResource {
  std::array<uint8_t, 96> header{};
  unsigned smCount = 0;
  std::array<uint8_t, 44> rest{};
};

// The name, the version suffix of its symbol, and the parameters. All are in
// the driver of CUDA 12.0.
#define TILEJIT_CUDA_FUNCTIONS(X)                                              \
  X(cuCtxGetCurrent, "", Handle *)                                             \
  X(cuCtxGetDevice, "", int *)                                                 \
  X(cuCtxPopCurrent, "_v2", Handle *)                                          \
  X(cuCtxPushCurrent, "_v2", Handle)                                           \
  X(cuDeviceGet, "", int *, int)                                               \
  X(cuDeviceGetAttribute, "", int *, Attribute, int)                           \
  X(cuDeviceGetCount, "", int *)                                               \
  X(cuDeviceGetName, "", char *, int, int)                                     \
  X(cuDeviceGetPCIBusId, "", char *, int, int)                                 \
  X(cuDevicePrimaryCtxRelease, "_v2", int)                                     \
  X(cuDevicePrimaryCtxRetain, "", Handle *, int)                               \
  X(cuDriverGetVersion, "", int *)                                             \
  X(cuEventCreate, "", Handle *, unsigned)                                     \
  X(cuEventDestroy, "_v2", Handle)                                             \
  X(cuEventRecord, "", Handle, Handle)                                         \
  X(cuFuncSetAttribute, "", Handle, int, int)                                  \
  X(cuGetErrorName, "", int, const char **)                                    \
  X(cuInit, "", unsigned)                                                      \
  X(cuLaunchKernelEx, "", const LaunchConfig *, Handle, const void **,         \
    void **)                                                                   \
  X(cuLibraryGetModule, "", Handle *, Handle)                                  \
  X(cuLibraryLoadData, "", Handle *, const void *, const int *, void **,       \
    unsigned, const int *, void **, unsigned)                                  \
  X(cuLibraryUnload, "", Handle)                                               \
  X(cuMemAlloc, "_v2", void **, size_t)                                        \
  X(cuMemFree, "_v2", void *)                                                  \
  X(cuMemcpyAsync, "", void *, const void *, size_t, Handle)                   \
  X(cuModuleGetFunction, "", Handle *, Handle, const char *)                   \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int *, Handle, int,       \
    size_t)                                                                    \
  X(cuOccupancyMaxActiveClusters, "", int *, Handle, const LaunchConfig *)     \
  X(cuStreamCreate, "", Handle *, unsigned)                                    \
  X(cuStreamDestroy, "_v2", Handle)                                            \
  X(cuStreamSynchronize, "", Handle)                                           \
  X(cuStreamWaitEvent, "", Handle, Handle, unsigned)                           \
  X(cuThreadExchangeStreamCaptureMode, "", int *)                              \
  X(cuTensorMapEncodeTiled, "", EncodedTensorMap *, int, uint32_t, void *,     \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    int, int, int, int)

// These need the driver of CUDA 12.5.
#define TILEJIT_CUDA_GREEN_CONTEXT_FUNCTIONS(X)                                \
  X(cuDevResourceGenerateDesc, "", Handle *, const SmResource *, unsigned)     \
  X(cuDevSmResourceSplitByCount, "", SmResource *, unsigned *,                 \
    const SmResource *, SmResource *, unsigned, unsigned)                      \
  X(cuDeviceGetDevResource, "", int, SmResource *, int)                        \
  X(cuGreenCtxCreate, "", Handle *, Handle, int, unsigned)                     \
  X(cuGreenCtxDestroy, "", Handle)                                             \
  X(cuGreenCtxStreamCreate, "", Handle *, Handle, unsigned, int)

struct Api {
#define TILEJIT_DECLARE(name, suffix, ...) int (*name)(__VA_ARGS__) = nullptr;
  TILEJIT_CUDA_FUNCTIONS(TILEJIT_DECLARE)
  TILEJIT_CUDA_GREEN_CONTEXT_FUNCTIONS(TILEJIT_DECLARE)
#undef TILEJIT_DECLARE
};

/// Loads and starts the driver, once. Must succeed before any call.
Status start();
/// Must succeed, after `start`, before any call for green contexts.
Status startGreenContexts();
const Api &api();
Status check(const char *function, int result);

#define TILEJIT_CU(function, ...)                                              \
  ::tilejit::cuda::check(#function,                                            \
                         ::tilejit::cuda::api().function(__VA_ARGS__))

/// Makes a context current for a scope. If it cannot, the next call fails.
class ContextScope {
public:
  explicit ContextScope(Handle context);
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope();

private:
  bool isPushed = false;
};

/// For a scope in which this thread may allocate, and wait for our own streams,
/// without ending a capture that the caller has begun.
class OutsideCapture {
public:
  OutsideCapture() { api().cuThreadExchangeStreamCaptureMode(&mode); }
  OutsideCapture(const OutsideCapture &) = delete;
  OutsideCapture &operator=(const OutsideCapture &) = delete;
  ~OutsideCapture() { api().cuThreadExchangeStreamCaptureMode(&mode); }

private:
  int mode = kCaptureModeRelaxed;
};

} // namespace tilejit::cuda

#endif // TILEJIT_RUNTIME_CUDA_API_H
