#ifndef TILEJIT_RUNTIME_CUDA_MODULE_H
#define TILEJIT_RUNTIME_CUDA_MODULE_H

#include "Runtime/Backend.h"
#include "Runtime/Cuda/Api.h"

namespace tilejit::cuda {

/// Has the driver assemble the artifact's PTX.
Result<std::unique_ptr<LoadedModule>>
loadModule(Handle context, Backend &backend, const Artifact &artifact);

} // namespace tilejit::cuda

#endif // TILEJIT_RUNTIME_CUDA_MODULE_H
