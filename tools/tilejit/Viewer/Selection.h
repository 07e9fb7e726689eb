// What `tilejit layout` shows: a distribution, or a slice of its registers.

#ifndef TILEJIT_TOOLS_VIEWER_SELECTION_H
#define TILEJIT_TOOLS_VIEWER_SELECTION_H

#include "tilejit/Distribution.h"

#include <optional>

namespace tilejit {

/// The first thread that holds an element, and the register.
struct Holder {
  int64_t thread = 0;
  int64_t reg = 0;
  /// False outside the slice.
  bool isKept = false;
};

/// A tile as matrices over its last two axes.
struct HolderGrid {
  Indices shape;
  int64_t rows = 1;
  int64_t columns = 1;
  /// Row-major.
  std::vector<Holder> holders;
  /// What each replica adds to the number of the first thread.
  Indices replicaOffsets;

  int64_t getPlaneCount() const { return std::ssize(holders) / rows / columns; }
  const Holder &get(int64_t plane, int64_t row, int64_t column) const {
    return holders[(plane * rows + row) * columns + column];
  }
  /// Such as `[1, 0, :, :]`. Empty up to rank 2.
  std::string getPlaneName(int64_t plane) const;
};

struct Selection {
  Distribution distribution;
  std::optional<Slice> slice;
  /// Such as `[0:4, 8:16]`.
  std::string range;
  bool isTrueWindow = true;

  /// `slice` is `B:E,B:E,...`.
  static Result<Selection> parse(std::string_view encoding,
                                 const std::optional<std::string> &slice);

  /// The registers that are kept, in the slice's order.
  Indices getRegisters() const;
  /// Refuses a tile that is too large to look at.
  Result<HolderGrid> getGrid() const;

  /// Such as `subgroup.lane`.
  std::string getThreadScheme() const;
  /// Such as `1.13`.
  std::string getThreadName(int64_t thread) const;
  /// One sentence each, or nothing where there is no slice or replica.
  std::string describeSlice() const;
  std::string describeReplicas(const HolderGrid &grid) const;
};

Result<std::string> formatTable(const Selection &selection);
Result<std::string> formatSvg(const Selection &selection);
/// Prints as it goes, since the text may be large.
Status printJson(const Selection &selection);

} // namespace tilejit

#endif // TILEJIT_TOOLS_VIEWER_SELECTION_H
