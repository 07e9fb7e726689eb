#ifndef TILEJIT_RUNTIME_LEVELZERO_DRIVERS_H
#define TILEJIT_RUNTIME_LEVELZERO_DRIVERS_H

#include "Runtime/LevelZero/Api.h"

namespace tilejit::level_zero {

/// Loads the loader and starts its drivers: the system's, or the CPU driver on
/// a machine with no Intel GPU. The result is not kept, because a forked child
/// must start them again.
Result<std::vector<ze_driver_handle_t>> startDrivers();

} // namespace tilejit::level_zero

#endif // TILEJIT_RUNTIME_LEVELZERO_DRIVERS_H
