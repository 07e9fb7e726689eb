// The peer of our GEMM on NVIDIA's cards.

#ifndef TILEJIT_TOOLS_BENCH_CUBLASLT_H
#define TILEJIT_TOOLS_BENCH_CUBLASLT_H

#include "tilejit/Gemm.h"

#include <functional>

namespace tilejit {

/// Enqueues a GEMM on operands of the shapes and strides it was made for.
using GemmLauncher = std::function<Status(const GemmOperands &)>;

/// The device's context must be current while this is made and used.
class CublasLt {
public:
  static Result<CublasLt> load(const Device &device, Queue stream);

  /// With the version, such as `cuBLASLt 13.0.0`.
  const std::string &getName() const;

  /// The few algorithms that the library's heuristics rank highest. They sum in
  /// f32, without TF32. C is row-major, and all operands are 256-byte aligned.
  Result<std::vector<GemmLauncher>>
  getAlgorithms(const GemmOperands &operands) const;

private:
  struct State;
  explicit CublasLt(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_CUBLASLT_H
