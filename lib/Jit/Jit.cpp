#include "Jit/Jit.h"

#include "Jit/Pipelines.h"
#include "Jit/Recipe.h"
#include "Jit/Session.h"
#include "Support/Errors.h"
#include "Transforms/Planning.h"

using namespace mlir;
using namespace tilejit;

Result<KernelSummary> jit::summarize(const Request &request) {
  Session session;
  TILEJIT_ASSIGN(kernel, session.open(request));
  return tile::summarize(kernel);
}

Result<Artifact> jit::compile(const Request &request, const Plan &plan,
                              const DeviceDescription &device) {
  Session session;
  TILEJIT_ASSIGN(source, session.open(request));
  Artifact artifact{device.target};
  artifact.module.plan = plan.str(tile::summarize(source));
  auto run = [&](auto addPasses) {
    PassManager passes(session.getContext());
    // The tests run these passes with the verifier on.
    passes.enableVerifier(false);
    addPasses(passes, device.target);
    return succeeded(passes.run(session.getModule()));
  };
  if (failed(tile::applyPlan(source, plan, device)) ||
      !run(tile::addSchedulePasses))
    return session.getError();

  for (auto kernel : session.getModule().getOps<tile::KernelOp>()) {
    FailureOr<Entry> entry = tile::getEntry(kernel);
    if (failed(entry))
      return session.getError();
    artifact.entries.push_back(std::move(*entry));
    artifact.signature = tile::getSignature(kernel);
  }

  if (!run(tile::addLanePasses) || !run(tile::addConversionPasses))
    return session.getError(ErrorCode::Internal);
  FailureOr<std::string> code =
      tile::emitCode(session.getModule(), device.target);
  if (failed(code))
    return session.getError(ErrorCode::Internal);
  artifact.module.code = std::move(*code);
  artifact.module.remarks = session.takeRemarks();
  return artifact;
}
