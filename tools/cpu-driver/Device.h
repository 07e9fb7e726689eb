// The driver and its devices: one root, divided in two.

#ifndef TILEJIT_CPU_DRIVER_DEVICE_H
#define TILEJIT_CPU_DRIVER_DEVICE_H

#include "OpenCl.h"

#include <vector>

// Level Zero leaves the structures behind its handles for a driver to define.
struct _ze_device_handle_t {
  /// Whether what was made for this device may be used on `other`.
  bool contains(ze_device_handle_t other) const {
    return other == this || other->parent == this;
  }

  cl_device_id device = nullptr;
  uint32_t threads = 0;
  ze_device_handle_t parent = nullptr;
  /// The place among the parent's sub-devices.
  uint32_t index = 0;
  std::vector<ze_device_handle_t> subDevices;
};

struct _ze_driver_handle_t {
  /// Holds every device, and serves every Level Zero context.
  cl_context context = nullptr;
  _ze_device_handle_t root;
  _ze_device_handle_t halves[2];
};

namespace tilejit::cpu_driver {

// The limits of an Intel Max GPU, which are below the OpenCL runtime's, so that
// what runs here also fits there.
inline constexpr uint32_t kMaxWorkgroupSize = 1024;
inline constexpr uint32_t kSharedBytes = 128 << 10;
inline constexpr uint64_t kMaxAllocationBytes = uint64_t{4} << 30;

/// Null when the OpenCL runtime is missing or does not start.
ze_driver_handle_t getDriver();

} // namespace tilejit::cpu_driver

#endif // TILEJIT_CPU_DRIVER_DEVICE_H
