#include "Api/Requests.h"

#include "Artifact/Envelope.h"

using namespace tilejit;

Result<jit::Request> tilejit::makeRequest(const KernelSource &source,
                                          std::span<const Argument> arguments,
                                          Target target) {
  jit::Request request{source.text, source.fileName, {source.parameters}};
  request.bindings.assumesAligned = arguments.empty();
  for (const Argument &argument : arguments) {
    OperandType &operand = request.bindings.operands.emplace_back();
    const auto *view = std::get_if<View>(&argument);
    if (!view)
      continue;
    if (view->rank < 1 || view->rank > kMaxRank || view->type > DataType::F64)
      return invalidArgument(
          "argument {} must have 1 to {} axes and a known type, but "
          "has {} axes and type number {}",
          request.bindings.operands.size(), kMaxRank, view->rank,
          static_cast<int>(view->type));
    operand = {view->rank, view->type, OperandClass::of(*view)};
    // Elsewhere it would only make two kernels of one.
    operand.operandClass.suitsBlocks &= isXe(target);
  }
  return request;
}

Result<Artifact> tilejit::compileArtifact(const KernelSource &source,
                                          const jit::Request &request,
                                          const PlanOptions &options,
                                          const Plan &plan, const Sizes &sizes,
                                          const DeviceDescription &device) {
  TILEJIT_ASSIGN(artifact, jit::compile(request, plan, device));
  artifact.origin = {
      source.name.empty() ? artifact.signature.kernelName : source.name,
      digest(source.text),
      source.parameters,
      {sizes.begin(), sizes.begin() + std::ssize(artifact.signature.sizes)},
      toString(options)};
  return std::move(artifact);
}
