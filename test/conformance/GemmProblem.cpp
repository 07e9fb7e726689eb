#include "GemmProblem.h"

#include "Support/Errors.h"

#include <algorithm>

using namespace tilejit;

static std::string describe(const Placement &placement) {
  return fmt::format(
      "{}-major, padding {}, pitch multiple {}, margins {} and {}",
      placement.isColumnMajor ? "column" : "row", placement.padding,
      placement.pitchMultiple, placement.before, placement.after);
}

std::string GemmCase::str() const {
  return fmt::format("{}x{}x{}, {} to {}, alpha {}, beta {}\n"
                     "  A: {}\n  B: {}\n  C: {}",
                     m, n, k, getName(input), getName(output.value_or(input)),
                     alpha, beta, describe(a), describe(b), describe(c));
}

static HostMatrix makeC(const GemmCase &shape) {
  DataType type = shape.output.value_or(shape.input);
  if (shape.beta == 0)
    return {type, shape.m, shape.n, shape.c};
  return HostMatrix::random(type, shape.m, shape.n, shape.c, 3 * shape.seed);
}

GemmProblem::GemmProblem(const GemmCase &shape)
    : a(HostMatrix::random(shape.input, shape.m, shape.k, shape.a,
                           3 * shape.seed + 1)),
      b(HostMatrix::random(shape.input, shape.k, shape.n, shape.b,
                           3 * shape.seed + 2)),
      c(makeC(shape)), alpha(shape.alpha), beta(shape.beta) {}

Result<GemmOperands> GemmProblem::upload(const Device &device) {
  std::array matrices{&a, &b, &c};
  std::array<View, 3> views;
  for (size_t index = 0; index < matrices.size(); ++index) {
    TILEJIT_ASSIGN(buffer, device.allocate(matrices[index]->getBytes().size()));
    TILEJIT_TRY(buffer.write(matrices[index]->getBytes()));
    buffers[index] = buffer;
    views[index] = matrices[index]->getView(buffer.data());
  }
  return GemmOperands{views[0], views[1], views[2], alpha, beta};
}

Result<HostMatrix> GemmProblem::download() const {
  HostMatrix result = c;
  TILEJIT_TRY(buffers.back().read(result.getBytes()));
  return result;
}

Result<double> GemmProblem::check(const HostMatrix &result) {
  if (!reference)
    reference.emplace(a, b, c, alpha, beta, GemmReference::Coverage::Whole);
  return reference->check(result, getTolerance(c.getType()));
}

Result<double> GemmProblem::check() {
  TILEJIT_ASSIGN(result, download());
  return check(result);
}

Result<double> GemmProblem::run(const Device &device,
                                const PlanOptions &options) {
  TILEJIT_ASSIGN(operands, upload(device));
  TILEJIT_ASSIGN(gemm, Gemm::prepare(device, operands, options));
  Status ran = gemm.run(operands);
  Result<double> error = ran ? check() : ran.error();
  if (error)
    return error;
  // Only prepare may decline, so no later failure keeps its code.
  return makeError(ErrorCode::Internal, "{} (plan: {})", error.error().message,
                   gemm.getModule().plan);
}

bool tilejit::haveSameBits(const HostMatrix &left, const HostMatrix &right) {
  return std::ranges::equal(left.getBytes(), right.getBytes());
}
