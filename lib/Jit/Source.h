#ifndef TILEJIT_JIT_SOURCE_H
#define TILEJIT_JIT_SOURCE_H

#include "tilejit/Result.h"

#include <string_view>

namespace tilejit::jit {

inline constexpr size_t kMaxSourceBytes = 1 << 20;

/// The text for MLIR's parser: without a byte-order mark, and known not to
/// exhaust its stack or memory. An error starts with `fileName:line:`.
Result<std::string_view> screenSource(std::string_view whole,
                                      std::string_view fileName);

} // namespace tilejit::jit

#endif // TILEJIT_JIT_SOURCE_H
