#include "tilejit/Gemm.h"

#include "Kernels/Operands.h"
#include "Support/Errors.h"

using namespace tilejit;

using Arguments = std::array<Argument, 5>;

constexpr const char *kSingle =
#include "gemm.mlir.inc"
    ;
constexpr const char *kBatched =
#include "batched.mlir.inc"
    ;

static KernelSource getSource(const GemmOperands &operands) {
  KernelSource source =
      operands.c.rank == 3
          ? KernelSource{kBatched, "batched.mlir", {}, "tilejit.batched"}
          : KernelSource{kSingle, "gemm.mlir", {}, "tilejit.gemm"};
  source.parameters["READS_C"] = operands.beta != 0 ? "1" : "0";
  if (operands.c.type == DataType::F64)
    source.parameters["S"] = "f64";
  return source;
}

static Status check(const GemmOperands &operands) {
  const auto &[a, b, c, alpha, beta] = operands;
  int row = c.rank == 3 ? 1 : 0;
  int column = row + 1;
  for (auto [name, view] :
       {std::pair("A", &a), std::pair("B", &b), std::pair("C", &c)}) {
    if (view->rank != row + 2)
      return invalidArgument("{} must be a {}, but has {} axes", name,
                             row == 0 ? "matrix" : "batch like C", view->rank);
    if (row == 1 && view->shape[0] != c.shape[0])
      return invalidArgument("{} has a batch of {}, but C of {}", name,
                             view->shape[0], c.shape[0]);
    TILEJIT_TRY(checkType(
        name, *view,
        {DataType::F16, DataType::BF16, DataType::F32, DataType::F64}));
  }
  if (a.type != b.type)
    return invalidArgument("A holds {}, but B holds {}", getName(a.type),
                           getName(b.type));
  if ((a.type == DataType::F64) != (c.type == DataType::F64))
    return invalidArgument(
        "A holds {} and C holds {}, but all or none must hold f64",
        getName(a.type), getName(c.type));
  if (a.shape[column] != b.shape[row] || a.shape[row] != c.shape[row] ||
      b.shape[column] != c.shape[column])
    return invalidArgument(
        "expected A [M, K], B [K, N] and C [M, N], but A is {}x{}, B "
        "is {}x{} and C is {}x{}",
        a.shape[row], a.shape[column], b.shape[row], b.shape[column],
        c.shape[row], c.shape[column]);
  return checkApart("C", c, {a, b});
}

/// Results are stored fastest along rows, and C^T = B^T A^T.
static bool hasColumnMajorResult(const GemmOperands &operands) {
  int row = operands.c.rank == 3 ? 1 : 0;
  return operands.c.strides[row] == 1 && operands.c.strides[row + 1] != 1;
}

static Result<Arguments> getArguments(const GemmOperands &operands,
                                      bool isTransposed) {
  TILEJIT_TRY(check(operands));
  const auto &[a, b, c, alpha, beta] = operands;
  auto turn = [](View view) {
    std::swap(view.shape[view.rank - 2], view.shape[view.rank - 1]);
    std::swap(view.strides[view.rank - 2], view.strides[view.rank - 1]);
    return view;
  };
  if (isTransposed)
    return Arguments{turn(b), turn(a), turn(c), alpha, beta};
  return Arguments{a, b, c, alpha, beta};
}

Gemm::Gemm(Kernel kernel, const GemmOperands &operands)
    : kernel(std::move(kernel)), readsC(operands.beta != 0),
      isTransposed(hasColumnMajorResult(operands)) {}

Result<Gemm> Gemm::prepare(const Device &device, const GemmOperands &operands,
                           const PlanOptions &options) {
  TILEJIT_ASSIGN(arguments,
                 getArguments(operands, hasColumnMajorResult(operands)));
  TILEJIT_ASSIGN(
      kernel, Kernel::prepare(device, getSource(operands), arguments, options));
  return Gemm(std::move(kernel), operands);
}

Result<Module> Gemm::compile(const DeviceDescription &device,
                             const GemmOperands &operands,
                             const PlanOptions &options) {
  TILEJIT_ASSIGN(arguments,
                 getArguments(operands, hasColumnMajorResult(operands)));
  return tilejit::compile(getSource(operands), device, arguments, options);
}

Result<std::array<Argument, 5>> Gemm::bind(const GemmOperands &operands) const {
  if (operands.beta != 0 && !readsC)
    return invalidArgument(
        "the GEMM was prepared with beta = 0, but beta is {}", operands.beta);
  return getArguments(operands, isTransposed);
}

Result<size_t> Gemm::getWorkspaceBytes(const GemmOperands &operands) const {
  TILEJIT_ASSIGN(arguments, getArguments(operands, isTransposed));
  return kernel.getWorkspaceBytes(arguments);
}

Status Gemm::launch(const GemmOperands &operands,
                    const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.launch(arguments, resources);
}

Status Gemm::run(const GemmOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.run(arguments);
}

Result<Gemm> Gemm::withPartition(const PartitionOptions &options) const {
  TILEJIT_ASSIGN(shared, kernel.withPartition(options));
  Gemm gemm = *this;
  gemm.kernel = std::move(shared);
  return gemm;
}

Result<std::vector<Share>> Gemm::getShares(const GemmOperands &operands) const {
  TILEJIT_ASSIGN(arguments, getArguments(operands, isTransposed));
  return kernel.getShares(arguments);
}
