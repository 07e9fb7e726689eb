#include "Artifact/Selection.h"

#include "Artifact/Envelope.h"
#include "Plan/Plan.h"
#include "Support/Errors.h"

#include <algorithm>
#include <cmath>

using namespace tilejit;

using Parameters = std::map<std::string, std::string>;

static Status checkDevice(const Artifact &artifact,
                          const DeviceDescription &device) {
  Target portable = isSpirv(device.target) ? Target::Spirv : Target::Sm80;
  if (artifact.target != device.target &&
      (artifact.target != portable || device.target == Target::Reference))
    return invalidArgument("it is for {}", getName(artifact.target));
  for (const Entry &entry : artifact.entries)
    if (entry.sharedBytes > device.sharedBytes ||
        entry.workgroupSize / entry.spread > device.maxWorkgroupSize)
      return invalidArgument("its workgroups are too large");
  return Success();
}

/// Whether `other` has all of `given`, but for types that the views tell.
static Status checkParameters(const Parameters &given, const Parameters &other,
                              std::span<const Argument> arguments) {
  for (const auto &parameter : given) {
    auto tells = [&](const Argument &argument) {
      const auto *view = std::get_if<View>(&argument);
      return view && getName(view->type) == parameter.second;
    };
    auto found = other.find(parameter.first);
    if (found == other.end() ? std::ranges::none_of(arguments, tells)
                             : found->second != parameter.second)
      return invalidArgument("it has another {}", parameter.first);
  }
  return Success();
}

/// Lower is better.
using Rank = std::tuple<bool, int64_t, double>;

static Result<Rank> rank(const Artifact &artifact, const KernelSource &source,
                         std::span<const Argument> arguments,
                         const PlanOptions &options,
                         const DeviceDescription &device) {
  TILEJIT_TRY(checkDevice(artifact, device));
  TILEJIT_TRY(checkParameters(source.parameters, artifact.origin.parameters,
                              arguments));
  TILEJIT_TRY(checkParameters(artifact.origin.parameters, source.parameters,
                              arguments));
  TILEJIT_ASSIGN(plan, parsePlanOptions(artifact.module.plan));
  if (!obeys(plan, options) && artifact.origin.pins != toString(options))
    return invalidArgument("its plan is {}", artifact.module.plan);
  TILEJIT_ASSIGN(sizes, artifact.signature.bind(arguments));

  int64_t demands = 0;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Parameter &parameter = artifact.signature.parameters[index];
    const OperandClass &needed = parameter.operandClass;
    if (parameter.isView &&
        !needed.holds(*std::get_if<View>(&arguments[index])))
      return invalidArgument("it needs '{}' with {}", parameter.name,
                             needed.str());
    demands += needed.alignBytes + needed.lineSize + needed.suitsBlocks;
  }
  double distance = 0;
  for (size_t index = 0; index < artifact.origin.sizes.size(); ++index)
    distance += std::abs(std::log1p(sizes[index]) -
                         std::log1p(artifact.origin.sizes[index]));
  return Rank(artifact.target != device.target, -demands, distance);
}

Result<std::shared_ptr<const Artifact>>
tilejit::select(const Artifacts &artifacts, const KernelSource &source,
                std::span<const Argument> arguments, const PlanOptions &options,
                const DeviceDescription &device) {
  constexpr size_t kMostReasonBytes = 400;
  std::string wanted = source.name.empty() ? digest(source.text) : source.name;
  std::shared_ptr<const Artifact> best;
  Rank least;
  std::string reasons;
  for (const auto &artifact : artifacts) {
    if (wanted !=
        (source.name.empty() ? artifact->origin.digest : artifact->origin.name))
      continue;
    Result<Rank> ranked = rank(*artifact, source, arguments, options, device);
    if (!ranked && reasons.size() < kMostReasonBytes)
      reasons += "; of one, " + ranked.error().message;
    if (ranked && (!best || *ranked < least)) {
      best = artifact;
      least = *ranked;
    }
  }
  if (best)
    return best;
  return makeError(ErrorCode::Unavailable,
                   "no bundle has {} for these operands on {}{}",
                   source.name.empty() ? source.fileName : source.name,
                   getName(device.target), reasons);
}
