#ifndef TILEJIT_TARGET_PTX_HARDWARE_H
#define TILEJIT_TARGET_PTX_HARDWARE_H

#include <cstdint>

namespace mlir::tile {

inline constexpr int64_t kWarpSize = 32;
inline constexpr int64_t kWarpsPerGroup = 4;
inline constexpr int64_t kWarpgroupSize = kWarpSize * kWarpsPerGroup;

// One `mma.sync` is m16n8k16. One `wgmma` is four warps of 16 rows, by up to
// 256 columns.
inline constexpr int64_t kFragmentRows = 16;
inline constexpr int64_t kFragmentColumns = 8;
inline constexpr int64_t kFragmentDepth = 16;
inline constexpr int64_t kMaxWgmmaColumns = 256;
/// What `ptxas` wants beside the accumulator to assemble a `wgmma`.
inline constexpr int64_t kWgmmaSpareRegisters = 26;

inline constexpr int64_t kBarrierBytes = 8;
/// The longest side of a box that TMA copies.
inline constexpr int64_t kMaxBoxLines = 256;

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_HARDWARE_H
