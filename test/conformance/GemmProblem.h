// A GEMM's operands on the host and on a device, and the check of its result.

#ifndef TILEJIT_TEST_CONFORMANCE_GEMMPROBLEM_H
#define TILEJIT_TEST_CONFORMANCE_GEMMPROBLEM_H

#include "Check/GemmReference.h"
#include "tilejit/Gemm.h"

namespace tilejit {

struct GemmCase {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  DataType input = DataType::F16;
  /// The same as `input` when empty.
  std::optional<DataType> output;
  Placement a;
  Placement b;
  Placement c;
  float alpha = 1;
  float beta = 0;
  uint64_t seed = 1;

  std::string str() const;
};

/// A and B are random, and so is C unless beta is 0. All else is NaN.
class GemmProblem {
public:
  explicit GemmProblem(const GemmCase &shape);

  /// Copies the three matrices to new memory, which this problem owns.
  Result<GemmOperands> upload(const Device &device);
  /// The uploaded C, as it is now.
  Result<HostMatrix> download() const;
  /// Compares every element with the f64 reference, and gives the error. The
  /// first check fixes the reference, so set any elements before it.
  Result<double> check(const HostMatrix &result);
  /// Downloads, and checks that.
  Result<double> check();
  /// Uploads, prepares, runs and checks.
  Result<double> run(const Device &device, const PlanOptions &options = {});

  HostMatrix a;
  HostMatrix b;
  /// What C holds before the launch.
  HostMatrix c;

private:
  float alpha;
  float beta;
  std::array<Buffer, 3> buffers;
  std::optional<GemmReference> reference;
};

bool haveSameBits(const HostMatrix &left, const HostMatrix &right);

/// Several tests share this problem and plan, and so one kernel.
inline const GemmCase kSplitCase{.m = 72, .n = 40, .k = 328};
inline const PlanOptions kSplitPlan{.tile = TileShape{64, 32, 32}, .splits = 4};

} // namespace tilejit

#endif // TILEJIT_TEST_CONFORMANCE_GEMMPROBLEM_H
