// The compiler's product: a module and the recipe to launch it, free of IR.

#ifndef TILEJIT_ARTIFACT_ARTIFACT_H
#define TILEJIT_ARTIFACT_ARTIFACT_H

#include "Plan/Signature.h"
#include "tilejit/Kernel.h"

namespace tilejit {

/// The most values that one entry point takes, so that a launch can gather
/// them on the stack.
inline constexpr size_t kMaxLaunchArguments = 128;
inline constexpr size_t kMaxTensorMaps = 8;

/// A view as the copy engine sees it: boxes of it move to and from shared
/// memory. Reads outside the view give zero, and writes there are dropped.
struct TensorMap {
  int parameter = 0;
  /// The view's axis whose stride is 1.
  int contiguousAxis = 0;
  /// In the view's axis order. The copy instruction lists its coordinates with
  /// the contiguous axis first, then the others from last to first.
  std::vector<int64_t> box;
  /// 32, 64 or 128.
  int swizzleBytes = 0;
  bool operator==(const TensorMap &) const = default;
};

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
  };
  Kind kind = Kind::Pointer;
  int index = 0;
  int axis = 0;
  bool operator==(const LaunchArgument &) const = default;
};

/// An entry point. Its workgroups form a 1-D grid of any length and loop over
/// the work tiles.
struct Entry {
  std::string name;
  int workgroupSize = 0;
  /// A SPIR-V module declares this much itself; CUDA takes it at launch.
  int64_t sharedBytes = 0;
  std::vector<WorkAxis> workAxes;
  /// Neighbours along `clusterAxis` that are launched as one CUDA cluster.
  int clusterSize = 1;
  int clusterAxis = 0;
  /// Launch no more workgroups than the device holds at once.
  bool isPersistent = false;
  /// The code waits for the launch before it (`griddepcontrol.wait`), so it may
  /// start early.
  bool startsEarly = false;
  std::vector<TensorMap> tensorMaps;
  std::vector<LaunchArgument> arguments;
};

struct Artifact {
  Target target = Target::Spirv;
  Module module;
  Signature signature;
  /// Launched in order; each sees what the ones before it wrote.
  std::vector<Entry> entries;
};

} // namespace tilejit

#endif // TILEJIT_ARTIFACT_ARTIFACT_H
