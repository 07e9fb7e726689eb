// The compiler's product: a module and the recipe to launch it, free of IR.

#ifndef TILEJIT_ARTIFACT_ARTIFACT_H
#define TILEJIT_ARTIFACT_ARTIFACT_H

#include "Plan/LaunchArgument.h"
#include "Plan/Signature.h"
#include "tilejit/Kernel.h"

namespace tilejit {

/// A view as the copy engine sees it: boxes of it move to and from shared
/// memory. Reads outside the view give zero, and writes there are dropped.
struct TensorMap {
  /// For `lines`: the launch's step of rows, or what whole steps leave of the
  /// view.
  static constexpr int kRowStep = 0;
  static constexpr int kRemainder = -1;

  int parameter = 0;
  /// A box is `lines` lines of `width` elements along the contiguous axis, and
  /// is swizzled as wide as a line, unless that is over 128 bytes. The copy
  /// instruction lists its coordinates with that axis first, then the others
  /// from last to first.
  int lines = 0;
  int width = 0;
  bool operator==(const TensorMap &) const = default;
};

/// An entry point. Its workgroups form a 1-D grid, one for each work tile
/// unless it is persistent.
struct Entry {
  std::string name;
  int workgroupSize = 0;
  /// A SPIR-V module declares this much itself; CUDA takes it at launch.
  int64_t sharedBytes = 0;
  std::vector<WorkAxis> workAxes;
  /// Neighbours along `clusterAxis` that are launched as one CUDA cluster.
  int clusterSize = 1;
  int clusterAxis = 0;
  /// Each workgroup is launched as one CUDA cluster of this many blocks.
  int spread = 1;
  /// If positive, it is persistent: launch no more workgroups than this many
  /// times what the device holds at once.
  int waves = 0;
  /// The code waits for the launch before it (`griddepcontrol.wait`), so it may
  /// start early.
  bool startsEarly = false;
  /// Of the workspace, for each workgroup that takes more than one tile.
  int64_t batonBytes = 0;
  /// If positive, a launch may shorten the first axis's step down to this.
  int64_t leastRows = 0;
  std::vector<TensorMap> tensorMaps;
  std::vector<LaunchArgument> arguments;
};

/// What an artifact was compiled from and for, by which a bundle finds it.
struct Origin {
  std::string name;
  /// Of the source's text.
  std::string digest;
  std::map<std::string, std::string> parameters;
  /// The signature's sizes, as the plan saw them.
  std::vector<int64_t> sizes;
  /// What was pinned of the plan, some of which may not have applied.
  std::string pins;
};

struct Artifact {
  Target target = Target::Spirv;
  Module module;
  Signature signature;
  /// Launched in order; each sees what the ones before it wrote.
  std::vector<Entry> entries;
  Origin origin;
  /// The module as one backend's driver has assembled it, if that is at hand.
  std::string native;
};

} // namespace tilejit

#endif // TILEJIT_ARTIFACT_ARTIFACT_H
