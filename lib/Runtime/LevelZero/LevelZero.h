// The Level Zero backend: Intel GPUs, and the CPU device.

#ifndef TILEJIT_RUNTIME_LEVELZERO_LEVELZERO_H
#define TILEJIT_RUNTIME_LEVELZERO_LEVELZERO_H

#include "Runtime/Backend.h"

namespace tilejit::level_zero {

/// Never empty: the error says why there is no device.
Result<std::vector<DeviceDescription>> listDevices();

/// Opens `ze:0`, `ze:0.1` or a list such as `ze:0,1`, in a new context.
Result<std::shared_ptr<Backend>> open(std::string_view id);

/// Works in the caller's ze_context_handle_t, which must outlive the result.
/// Each ze_device_handle_t is one sub-device of it. Starts no driver.
Result<std::shared_ptr<Backend>> adopt(void *context,
                                       std::span<void *const> devices);

} // namespace tilejit::level_zero

#endif // TILEJIT_RUNTIME_LEVELZERO_LEVELZERO_H
