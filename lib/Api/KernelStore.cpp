#include "Api/KernelStore.h"

#include "Api/BuildId.h"
#include "Api/Requests.h"
#include "Api/Tuner.h"
#include "Artifact/DiskCache.h"
#include "Artifact/Envelope.h"
#include "Artifact/Selection.h"

using namespace tilejit;
using Loaded = KernelStore::Loaded;

/// Lengths go before texts, so that no two requests share a key.
static std::string getKey(const jit::Request &request, std::string_view name) {
  std::string key;
  auto add = [&](std::string_view text) {
    key += fmt::format("{}:{}", text.size(), text);
  };
  add(getBuildId());
  add(request.text);
  add(request.fileName);
  add(name);
  for (const auto &[parameter, value] : request.bindings.parameters) {
    add(parameter);
    add(value);
  }
  for (const auto &[rank, type, operandClass] : request.bindings.operands)
    key += fmt::format("({} {} {})", rank, getName(type), operandClass.str());
  return digest(key);
}

/// All that the passes read of a device.
static std::string getKey(const DeviceDescription &device) {
  return fmt::format(" {} {} {} {} ", getName(device.target),
                     device.subgroupSize, device.sharedBytes, device.hasF64);
}

static std::string getLabel(std::string_view kind, const Artifact &artifact) {
  return fmt::format("{} of {} for {}: {}", kind, artifact.origin.name,
                     getName(artifact.target), artifact.module.plan);
}

Result<Loaded> KernelStore::load(Artifact artifact, const CacheOptions &cache) {
  std::string driver = backend->getNativeKey();
  if (driver.empty())
    return Dispatcher::load(backend, std::move(artifact));
  DiskCache disk(cache);
  std::string key = fmt::format("native {} {} {}", digest(artifact.module.code),
                                artifact.module.buildFlags, driver);
  artifact.native = disk.get(key).value_or("");
  TILEJIT_ASSIGN(dispatcher, Dispatcher::load(backend, std::move(artifact)));
  if (!dispatcher->getNewNative().empty())
    disk.put(key, getLabel("native code", dispatcher->getArtifact()),
             dispatcher->getNewNative());
  return dispatcher;
}

Result<Loaded> KernelStore::findOrCompile(const Device &handle,
                                          const KernelSource &source,
                                          std::span<const Argument> arguments,
                                          const PlanOptions &options,
                                          const CacheOptions &cache) {
  const DeviceDescription &device = backend->getDescription();
  TILEJIT_ASSIGN(request, makeRequest(source, arguments, device.target));
  std::string key = getKey(request, source.name);
  // The interpreter has nothing to gain, and a build with no id no safe key.
  DiskCache disk(device.target == Target::Reference || getBuildId().empty()
                     ? CacheOptions{.folder = ""}
                     : cache);

  using Summary = std::shared_ptr<const KernelSummary>;
  auto summarize = [&]() -> Result<Summary> {
    if (std::optional<std::string> bytes = disk.get(key))
      if (Result<KernelSummary> stored = decodeSummary(*bytes))
        return std::make_shared<KernelSummary>(std::move(*stored));
    TILEJIT_ASSIGN(summary, jit::summarize(request));
    disk.put(key, "summary of " + summary.signature.kernelName,
             encode(summary));
    return std::make_shared<KernelSummary>(std::move(summary));
  };
  TILEJIT_ASSIGN(summary,
                 summaries.get(key, cache.maxLoadedKernels, summarize));

  TILEJIT_ASSIGN(sizes, getSizes(summary->signature, arguments));
  auto build = [&](const Plan &plan) {
    std::string planKey = key + getKey(device) + plan.str(*summary);
    return kernels.get(
        planKey, cache.maxLoadedKernels, [&]() -> Result<Loaded> {
          if (std::optional<std::string> bytes = disk.get(planKey))
            if (Result<Artifacts> stored = decodeArtifacts(*bytes);
                stored && stored->size() == 1) {
              ++fromDisk;
              return load(*stored->front(), cache);
            }
          if (!cache.mayCompile)
            return makeError(
                ErrorCode::Unavailable,
                "compiling is turned off, and no cache has {} with the plan {}",
                source.fileName, plan.str(*summary));
          TILEJIT_ASSIGN(artifact, compileArtifact(source, request, options,
                                                   plan, sizes, device));
          ++compiled;
          disk.put(planKey, getLabel("module", artifact),
                   encode({std::make_shared<Artifact>(artifact)}));
          return load(std::move(artifact), cache);
        });
  };
  Tuner tuner{handle, *backend, source, *summary, arguments,
              sizes,  options,  cache,  build};
  TILEJIT_ASSIGN(tuned, tuner.findPlan(tuningTurn));
  // A record's plan may not build in this release, or with compiling turned
  // off.
  if (tuned)
    if (Result<Loaded> kernel = build(*tuned))
      return kernel;
  return planAndBuild(*summary, sizes, device, options, build);
}

Result<Loaded> KernelStore::get(const Device &handle,
                                const KernelSource &source,
                                std::span<const Argument> arguments,
                                const PlanOptions &options,
                                const CacheOptions &cache) {
  if (cache.bundles.empty() && !source.text.empty())
    return findOrCompile(handle, source, arguments, options, cache);
  TILEJIT_TRY(checkPlanOptions(options));
  Artifacts artifacts;
  for (const Bundle &bundle : cache.bundles)
    artifacts.insert(artifacts.end(), bundle.artifacts.begin(),
                     bundle.artifacts.end());
  auto bundled =
      select(artifacts, source, arguments, options, backend->getDescription());
  if (bundled)
    return kernels.get(digest(encode({*bundled})), cache.maxLoadedKernels, [&] {
      ++fromBundles;
      return load(**bundled, cache);
    });
  if (source.text.empty() && !source.name.empty())
    return bundled.error();
  Result<Loaded> other =
      findOrCompile(handle, source, arguments, options, cache);
  if (other || other.error().code != ErrorCode::Unavailable)
    return other;
  return makeError(ErrorCode::Unavailable, "{}; and {}",
                   bundled.error().message, other.error().message);
}

Bundle KernelStore::getLoaded() {
  Bundle bundle;
  for (const Loaded &kernel : kernels.getAll())
    if (kernel->getArtifact().target != Target::Reference)
      bundle.artifacts.push_back(
          std::make_shared<Artifact>(kernel->getArtifact()));
  return bundle;
}
