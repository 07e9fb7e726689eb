// Tile distributions: which thread holds which element, and in which register.
//
// Each axis of a tile is written as a mixed-radix number, and each digit is
// given either to a partition (P: the subgroup or the lane) or to the thread's
// own elements (Y). Replica digits (R) belong to a partition but to no axis, so
// threads that differ only there hold the same elements. In
//
//     R=[] H=[[2,2,4],[8,4]] P=[[1.1],[1.2 2.0]] Y=[1.0 2.1]
//
// the tile is 16x32. Digit `1.2` is the third of the first axis, and `0.n`
// would be a replica digit. Lane 13 is (1,5) over its radices (4,8), so element
// (1,2) of that lane in subgroup 1 lies at (1*8 + 1*4 + 1, 5*4 + 2) = (13,22).
//
// Bit matrices over GF(2) would make swizzles and inverses easier, but cannot
// describe a tile of 96 or 112 columns, and those fill a GPU better than 128.
// The encoding is that of AMD's Composable Kernel (ck_tile).

#ifndef TILEJIT_DISTRIBUTION_H
#define TILEJIT_DISTRIBUTION_H

#include "tilejit/Result.h"

#include <span>
#include <string_view>
#include <vector>

namespace tilejit {

using Indices = std::vector<int64_t>;

/// Digit `minor` of the replicas (major 0) or of axis `major - 1`.
struct DigitName {
  int major = 0;
  int minor = 0;
  bool operator==(const DigitName &) const = default;
};

/// In every list the last entry varies fastest.
struct Encoding {
  Indices replicas;                               // R
  std::vector<Indices> axes;                      // H
  std::vector<std::vector<DigitName>> partitions; // P
  std::vector<DigitName> elements;                // Y
  bool operator==(const Encoding &) const = default;
};

/// One digit, with its place value on both sides of the mapping.
struct Digit {
  static constexpr int kReplica = -1;
  static constexpr int kRegister = -1;

  int axis = kReplica;
  int64_t radix = 1;
  /// The partition that owns it.
  int owner = kRegister;
  /// Its place in the thread's number (over all partitions) or the register's.
  int64_t ownerStride = 1;
  /// Its place in the coordinate, or in the replica index.
  int64_t axisStride = 1;

  bool isRegister() const { return owner == kRegister; }
  bool isReplica() const { return axis == kReplica; }
  /// The digit's value in a thread's or register's number.
  int64_t getValue(int64_t number) const {
    return number / ownerStride % radix;
  }
};

struct Slice;

/// A valid encoding. Indices passed to its methods must be in range.
class TILEJIT_API Distribution {
public:
  static constexpr size_t kMaxDigits = 256;
  /// Bounds threads times registers.
  static constexpr int64_t kMaxSlots = int64_t{1} << 24;

  static Result<Distribution> create(Encoding encoding);
  /// Reads what str() writes, or ck_tile's C++ type
  /// `tile_distribution_encoding<sequence<...>, tuple<...>, ...>`.
  static Result<Distribution> parse(std::string_view text);
  /// From digits in the order of the axes, most significant first. Their
  /// `ownerStride` need only sort them within their owner.
  static Result<Distribution> fromDigits(int rank, int partitionCount,
                                         std::span<const Digit> digits);

  const Encoding &getEncoding() const { return encoding; }
  /// The replica digits, then those of each axis, as written.
  const std::vector<Digit> &getDigits() const { return digits; }
  std::string str() const;
  /// The ranks and lengths, the encoding, and the maps to X and D as formulas.
  std::string describe() const;

  int getRank() const { return static_cast<int>(encoding.axes.size()); }
  Indices getShape() const;
  Indices getPartitionLengths() const;
  Indices getElementLengths() const;
  int64_t getThreadCount() const;
  int64_t getRegisterCount() const;
  int64_t getReplicaCount() const;

  /// (P, Y) to X.
  Indices getCoordinates(const Indices &partition,
                         const Indices &element) const;
  /// The same by row-major numbers. It is the sum of its values at (thread, 0)
  /// and (0, reg).
  Indices getCoordinates(int64_t thread, int64_t reg) const;
  /// Y to D.
  int64_t getRegister(const Indices &element) const;
  int64_t getReplica(int64_t thread) const;
  /// [lane] or [subgroup, lane]; other partition counts have none.
  Result<Indices> getPartitionIndex(int64_t thread) const;

  /// For each axis, the radices of the digits that a thread holds itself.
  std::vector<Indices> getSpans() const;
  /// The Y of one distributed index (a value for each span entry) an axis.
  Indices getElement(const std::vector<Indices> &distributedIndices) const;
  /// Every choice of distributed indices, the first axis varying slowest.
  std::vector<std::vector<Indices>> sweep() const;

  /// ck_tile's slice: the same chunk of each thread's registers. It is not
  /// always the window that the range names. An end of -1 is the axis's length.
  Result<Slice> sliceRegisters(const Indices &begin, const Indices &end) const;
  /// The same, but refused unless it is exactly that window.
  Result<Slice> sliceWindow(const Indices &begin, const Indices &end) const;
  /// Replaces each element by a tile distributed as `inner`.
  Result<Distribution> embed(const Distribution &inner) const;
  /// The distribution of a reduction's result.
  Result<Distribution> reduce(const Indices &axes) const;
  /// Axis i of the result is axis `order[i]` of this.
  Result<Distribution> transpose(const Indices &order) const;
  /// The same row-major elements, unmoved, if the digits divide that way.
  Result<Distribution> reshape(const Indices &shape) const;
  /// Repeats the tile over `copies` times as many subgroups.
  Result<Distribution> replicate(int64_t copies) const;

  /// The same mapping in the fewest digits, over one partition.
  Distribution canonicalize() const;
  /// Whether every thread and register holds the same element in both.
  bool isEquivalent(const Distribution &other) const;
  /// As written.
  bool operator==(const Distribution &other) const {
    return encoding == other.encoding;
  }

private:
  Distribution() = default;
  Encoding encoding;
  std::vector<Digit> digits;
};

struct TILEJIT_API Slice {
  Distribution distribution;
  /// Element y of the slice is element y + origins of the source.
  Indices origins;

  /// For each register of the slice, the register of `source` that holds it.
  Indices getSourceRegisters(const Distribution &source) const;
};

} // namespace tilejit

#endif // TILEJIT_DISTRIBUTION_H
