#include "Runtime/Cuda/Api.h"

#include "Support/SharedLibrary.h"

using namespace tilejit;
using namespace tilejit::cuda;

static Api functions;

const Api &cuda::api() { return functions; }

constexpr const char *kLibraryName = "libcuda.so.1";

#define TILEJIT_FIND(name, suffix, ...)                                        \
  TILEJIT_TRY(library.find(#name suffix, functions.name));

static Status load() {
  TILEJIT_ASSIGN(library, SharedLibrary::open(kLibraryName));
  TILEJIT_CUDA_FUNCTIONS(TILEJIT_FIND)
  return TILEJIT_CU(cuInit, 0);
}

static Status loadGreenContexts() {
  TILEJIT_ASSIGN(library, SharedLibrary::open(kLibraryName));
  TILEJIT_CUDA_GREEN_CONTEXT_FUNCTIONS(TILEJIT_FIND)
  return Success();
}

Status cuda::startGreenContexts() {
  static const Status loaded = loadGreenContexts();
  if (!loaded)
    return makeError(ErrorCode::Unsupported,
                     "SM partitions need the driver of CUDA 12.5: {}",
                     loaded.error().message);
  return Success();
}

Status cuda::start() {
  static const Status started = load();
  if (!started)
    return makeError(ErrorCode::Unavailable, "no CUDA driver: {}",
                     started.error().message);
  return Success();
}

Status cuda::check(const char *function, int result) {
  if (result == 0)
    return Success();
  constexpr int kOutOfMemory = 2;
  const char *name = nullptr;
  api().cuGetErrorName(result, &name);
  return makeError(result == kOutOfMemory ? ErrorCode::OutOfMemory
                                          : ErrorCode::DriverFailure,
                   "{} failed with {} ({})", function, name ? name : "an error",
                   result);
}

ContextScope::ContextScope(Handle context) {
  Handle current = nullptr;
  api().cuCtxGetCurrent(&current);
  isPushed = current != context && api().cuCtxPushCurrent(context) == 0;
}

ContextScope::~ContextScope() {
  Handle popped = nullptr;
  if (isPushed)
    api().cuCtxPopCurrent(&popped);
}
