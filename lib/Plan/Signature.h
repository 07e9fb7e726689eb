// What a kernel takes, and how its run-time sizes follow from the arguments.

#ifndef TILEJIT_PLAN_SIGNATURE_H
#define TILEJIT_PLAN_SIGNATURE_H

#include "Plan/OperandClass.h"

#include <optional>
#include <vector>

namespace tilejit {

inline constexpr size_t kMaxSizes = 64;
inline constexpr size_t kMaxWorkAxes = 4;
/// Keeps sums of an extent, an origin and a tile's length far from overflow.
inline constexpr int64_t kMaxExtent = int64_t{1} << 48;

using Sizes = std::array<int64_t, kMaxSizes>;

/// A length: one of the signature's run-time sizes, or a constant.
struct Extent {
  int sizeIndex = -1;
  int64_t constant = 0;

  int64_t get(const Sizes &sizes) const {
    return sizeIndex < 0 ? constant : sizes[sizeIndex];
  }
};

struct WorkAxis {
  Extent extent;
  int64_t step = 1;
};

/// A view in the workspace that holds a copy of one of the caller's.
struct Copy {
  int source = 0;
  /// The run-time size that is the length of its lines, with their padding.
  int pitchSize = 0;
};

struct Parameter {
  std::string name;
  bool isView = false;
  DataType type = DataType::F32;
  std::vector<Extent> shape;
  OperandClass operandClass;
  bool isRead = false;
  bool isWritten = false;
  /// When positive, this view is not the caller's but a packed part of the
  /// workspace, and its first axis has this many slots for each work tile of
  /// the kernel's own loop. Such views follow all of the caller's parameters.
  int64_t workspaceSlots = 0;
  /// Copies stand between the two. Each has an entry that fills it, and those
  /// entries come first.
  std::optional<Copy> copy;

  bool isArgument() const { return workspaceSlots == 0 && !copy; }
};

struct RunTimeSize {
  std::string name;
  /// The length of the tile that covers it, or 0 if there is none.
  int64_t limit = 0;
};

struct Signature {
  std::string kernelName;
  std::vector<Parameter> parameters;
  std::vector<RunTimeSize> sizes;

  /// How many parameters are the caller's.
  size_t getArgumentCount() const;
  size_t getCopyCount() const;

  /// Sizes to plan for when there are no arguments.
  Sizes getTypicalSizes() const;

  /// Checks the count, kinds, types, ranks and shapes of the caller's
  /// `arguments`, and reads the run-time sizes from them. Does not allocate
  /// unless it fails.
  Result<Sizes> bind(std::span<const Argument> arguments) const;
};

/// Whether code that was compiled for `parameter` may be launched on `view`.
Status checkOperand(const Parameter &parameter, const View &view);

} // namespace tilejit

#endif // TILEJIT_PLAN_SIGNATURE_H
