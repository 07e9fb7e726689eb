#ifndef TILEJIT_JIT_REFERENCE_H
#define TILEJIT_JIT_REFERENCE_H

#include "Runtime/Backend.h"

namespace tilejit::jit {

/// The interpreter as a device. Its modules are tile-level IR as text.
std::shared_ptr<Backend> openReference();

} // namespace tilejit::jit

#endif // TILEJIT_JIT_REFERENCE_H
