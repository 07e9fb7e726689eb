#include "Api/Tuner.h"

#include "Api/Scratch.h"
#include "Artifact/DiskCache.h"
#include "Artifact/Envelope.h"
#include "Support/Names.h"

#include <cmath>

using namespace tilejit;

constexpr int kMostPlans = 256;
/// Even, so that each order of the plans counts equally.
constexpr int kRounds = 10;
/// Less is within the noise.
constexpr double kLeastGain = 1.02;
/// Such as a whole KV cache, which the device could not hold twice.
constexpr double kMostScratchBytes = int64_t{4} << 30;

Result<TuningMode> tilejit::parseTuningMode(std::string_view name) {
  return parseName<TuningMode>("a tuning mode", name,
                               {"recall", "ignore", "complete", "redo"});
}

/// Records are found by this text, so its form is part of their format.
std::string Tuner::getKey() const {
  const Signature &signature = summary.signature;
  std::string key = source.name.empty()
                        ? signature.kernelName + "#" + digest(source.text)
                        : source.name;
  // A switch that a later release adds is off for the records made before it.
  for (const auto &[name, value] : source.parameters)
    if (value != "0")
      key += fmt::format(" {}={}", name, value);
  for (size_t index = 0; index < arguments.size(); ++index)
    if (const auto *view = std::get_if<View>(&arguments[index])) {
      const OperandClass &held = signature.parameters[index].operandClass;
      key +=
          fmt::format(" [{}x{} {}/{}{}]",
                      fmt::join(std::span(view->shape).first(view->rank), "x"),
                      getName(view->type), held.contiguousAxis, held.alignBytes,
                      held.suitsBlocks ? "b" : "");
    }
  const DeviceDescription &whole = backend.getDescription();
  key += fmt::format(" on {} ({}, {} units)", whole.name, getName(whole.target),
                     whole.wholeComputeUnits);
  std::string pinned = toString(options);
  return pinned.empty() ? key : key + " with " + pinned;
}

std::optional<Plan> Tuner::recall(const std::string &key) const {
  std::optional<std::string> text = DiskCache(cache, Shelf::Tuning).get(key);
  if (!text)
    return std::nullopt;
  Result<PlanOptions> pinned = parsePlanOptions(*text);
  Result<Plan> plan =
      pinned ? makePlan(summary, sizes, backend.getDescription(), *pinned)
             : pinned.error();
  return plan ? std::optional(*plan) : std::nullopt;
}

Result<std::vector<Trial>> Tuner::time(std::span<const Plan> plans) const {
  using Loaded = std::shared_ptr<const Dispatcher>;
  std::vector<Trial> trials;
  std::vector<std::pair<size_t, Loaded>> kernels;
  size_t workspaceBytes = 0;
  for (const Plan &plan : plans) {
    std::string text = plan.str(summary);
    if (cache.tuning.onCompile)
      cache.tuning.onCompile(trials.size() + 1, plans.size(), text);
    Result<Loaded> kernel = build(plan);
    Result<size_t> needed =
        kernel ? (*kernel)->getWorkspaceBytes(arguments) : kernel.error();
    if (needed) {
      kernels.emplace_back(trials.size(), *kernel);
      workspaceBytes = std::max(workspaceBytes, *needed);
    }
    trials.push_back({text, needed ? Result<double>(0.0) : needed.error()});
  }
  if (kernels.empty())
    return trials.front().microseconds.error();

  TILEJIT_ASSIGN(timer, createTimer(device));
  TILEJIT_ASSIGN(scratch, Scratch::create(device, backend, summary.signature,
                                          arguments, *timer));
  TILEJIT_ASSIGN(workspace, device.allocate(workspaceBytes));
  std::vector<Contestant> contestants;
  contestants.reserve(kernels.size());
  for (const auto &kernel : kernels)
    contestants.emplace_back([&](int copy) {
      return kernel.second->launch(scratch.getArguments(copy),
                                   device.getPartition(),
                                   {{}, workspace.data(), workspace.size()});
    });
  TILEJIT_ASSIGN(times,
                 timer->measure(contestants, scratch.getCopyCount(), kRounds));
  for (size_t index = 0; index < kernels.size(); ++index)
    trials[kernels[index].first].microseconds = times[index];
  return trials;
}

static size_t findWinner(std::span<const Trial> trials) {
  auto getScore = [&](const Trial &trial) {
    return trial.microseconds ? *trial.microseconds *
                                    (&trial == trials.data() ? 1 : kLeastGain)
                              : INFINITY;
  };
  return std::ranges::min_element(trials, {}, getScore) - trials.begin();
}

Result<std::optional<Plan>> Tuner::findPlan(std::mutex &turn) const {
  const TuningOptions &tuning = cache.tuning;
  if (tuning.mode > TuningMode::Redo || tuning.planCount < 1 ||
      tuning.planCount > kMostPlans)
    return invalidArgument(
        "tuning takes a known mode and 1 to {} plans, not mode {} and {} plans",
        kMostPlans, static_cast<int>(tuning.mode), tuning.planCount);
  if (tuning.mode == TuningMode::Ignore || summary.paged || summary.chain ||
      arguments.empty())
    return std::nullopt;
  std::string key = getKey();
  if (tuning.mode == TuningMode::Recall)
    return recall(key);
  if (cache.folder.empty())
    return invalidArgument(
        "tuning needs a cache folder, to keep its records in");

  bool mayRecall = tuning.mode == TuningMode::Complete;
  if (std::optional<Plan> plan = mayRecall ? recall(key) : std::nullopt)
    return plan;
  if (double needed = Scratch::countBytes(arguments);
      needed > kMostScratchBytes) {
    if (mayRecall)
      return std::nullopt;
    return makeError(
        ErrorCode::Unsupported,
        "tuning takes operands of up to {} bytes in all, but these have {:.0f}",
        kMostScratchBytes, needed);
  }
  std::scoped_lock lock(turn);
  // Another thread may just have made it.
  if (std::optional<Plan> plan = mayRecall ? recall(key) : std::nullopt)
    return plan;
  TILEJIT_ASSIGN(plans, listPlans(summary, sizes, backend.getDescription(),
                                  options, tuning.planCount));
  TILEJIT_ASSIGN(trials, time(plans));
  size_t winner = findWinner(trials);
  if (tuning.onTimed)
    tuning.onTimed(trials, winner);
  const std::string &text = trials[winner].plan;
  if (!DiskCache(cache, Shelf::Tuning).put(key, key + ": " + text, text))
    return makeError(
        ErrorCode::Unavailable,
        "cannot keep a tuning record in '{}', which must be writable, and "
        "by its owner alone; the best plan was {}",
        cache.folder, text);
  return std::optional(plans[winner]);
}
