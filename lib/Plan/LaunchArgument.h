#ifndef TILEJIT_PLAN_LAUNCHARGUMENT_H
#define TILEJIT_PLAN_LAUNCHARGUMENT_H

#include <cstddef>
#include <cstdint>

namespace tilejit {

/// The most values that one entry point takes, so that a launch can gather
/// them on the stack.
inline constexpr size_t kMaxLaunchArguments = 128;
inline constexpr size_t kMaxTensorMaps = 8;

/// One value that an entry point takes.
struct LaunchArgument {
  enum class Kind : uint8_t {
    /// The address of view `index`.
    Pointer,
    /// i64: the stride of view `index` along `axis`.
    Stride,
    /// Scalar parameter `index`, in its own type.
    Scalar,
    /// i64: run-time size `index`.
    Size,
    /// i32: where this sub-device's share of work axis `axis` starts, in tiles.
    FirstTile,
    /// i32: the length of that share.
    TileCount,
    /// 128 bytes: the entry's tensor map `index`.
    TensorMap,
    /// i32: the step of the first work axis.
    RowStep,
    /// The address of a relay's batons, one for each workgroup.
    Batons,
    /// i64: a number that no stale workspace holds.
    Mark,
  };
  Kind kind = Kind::Pointer;
  int index = 0;
  int axis = 0;
  bool operator==(const LaunchArgument &) const = default;
};

} // namespace tilejit

#endif // TILEJIT_PLAN_LAUNCHARGUMENT_H
