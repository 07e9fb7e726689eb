// CBOR, with the fields' names as keys and enumerators by their numbers.
// Bundles keep these, so a change to an artifact's raises their format's
// version and adds a migration.

#include "Artifact/Encoding.h"

#include "Plan/Plan.h"
#include "Support/Errors.h"

#include <nlohmann/json.hpp>

using nlohmann::json;

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json &encoded, const std::optional<T> &value) {
    encoded = value ? json(*value) : json();
  }
  static void from_json(const json &encoded, std::optional<T> &value) {
    if (!encoded.is_null())
      value = encoded.get<T>();
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace tilejit {

#define FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
FIELDS(Extent, sizeIndex, constant)
FIELDS(OperandClass, contiguousAxis, alignBytes, lineSize, suitsBlocks)
FIELDS(Copy, source, pitchSize)
FIELDS(Parameter, name, isView, type, shape, operandClass, isRead, isWritten,
       workspaceSlots, copy)
FIELDS(RunTimeSize, name, limit)
FIELDS(Signature, kernelName, parameters, sizes)
FIELDS(WorkAxis, extent, step)
FIELDS(TensorMap, parameter, lines, width)
FIELDS(LaunchArgument, kind, index, axis)
FIELDS(Entry, name, workgroupSize, sharedBytes, workAxes, clusterSize,
       clusterAxis, spread, waves, startsEarly, batonBytes, leastRows,
       tensorMaps, arguments)
FIELDS(Module, buildFlags, plan, remarks)
FIELDS(Origin, name, digest, parameters, sizes, pins)
FIELDS(Artifact, target, module, signature, entries, origin)

FIELDS(TileLength, parameter, constant)
FIELDS(LoopSummary, extent, step)
FIELDS(ProductSummary, m, n, k, operandType, sumType, isStreamed, suitsBlocks,
       sharedAlong, count, sharesLeft, isScattered, isCoarse, mayPool,
       mayStretch, depth, isFresh, packedBits, groupSize, copyable)
FIELDS(PagedSummary, rows, columns, maySplit)
FIELDS(ChainSummary, columns, isPaged, isStreamed)
FIELDS(FreeLength, name, covers)
FIELDS(KernelSummary, signature, freeLengths, workAxes, reduction, paged,
       product, chain, tileShapes, threadMultiple, elementBytes, windowCount)
#undef FIELDS

} // namespace tilejit

using namespace tilejit;

static std::string write(const json &value) {
  std::string bytes;
  json::to_cbor(value, bytes);
  return bytes;
}

template <typename T, typename Convert>
static Result<T> read(std::string_view bytes, Convert convert) {
  try {
    return convert(json::from_cbor(bytes));
  } catch (const json::exception &error) {
    return invalidArgument("its content is malformed: {}", error.what());
  }
}

static bool isIndex(int index, size_t count) {
  return index >= 0 && std::cmp_less(index, count);
}

static bool isSound(const Extent &extent, const Signature &signature) {
  return extent.sizeIndex < std::ssize(signature.sizes);
}

static bool isSound(const Parameter &parameter, const Signature &signature) {
  const std::optional<Copy> &copy = parameter.copy;
  return parameter.type <= DataType::F64 &&
         (!copy || (isIndex(copy->source, signature.getArgumentCount()) &&
                    isIndex(copy->pitchSize, signature.sizes.size()) &&
                    parameter.operandClass.contiguousAxis >= 0)) &&
         parameter.shape.size() <= kMaxRank &&
         parameter.operandClass.contiguousAxis < std::ssize(parameter.shape) &&
         (parameter.workspaceSlots == 0 ||
          (!parameter.shape.empty() && parameter.shape[0].sizeIndex >= 0)) &&
         std::ranges::all_of(
             parameter.shape,
             [&](const Extent &extent) { return isSound(extent, signature); });
}

static bool isSound(const Entry &entry, const Signature &signature) {
  auto isKnown = [&](const LaunchArgument &argument) {
    using enum LaunchArgument::Kind;
    bool isTile = argument.kind == FirstTile || argument.kind == TileCount;
    return argument.kind <= Mark &&
           isIndex(argument.axis, isTile ? entry.workAxes.size() : kMaxRank) &&
           (isTile || isIndex(argument.index,
                              argument.kind == Size ? signature.sizes.size()
                              : argument.kind == TensorMap
                                  ? entry.tensorMaps.size()
                                  : signature.parameters.size()));
  };
  return std::min({entry.workgroupSize, entry.clusterSize, entry.spread}) > 0 &&
         entry.batonBytes >= 0 && entry.batonBytes <= INT32_MAX &&
         !entry.workAxes.empty() && entry.leastRows >= 0 &&
         entry.leastRows % kRowGrain == 0 &&
         (entry.leastRows == 0 || (entry.leastRows <= entry.workAxes[0].step &&
                                   entry.workAxes[0].step % kRowGrain == 0)) &&
         entry.workAxes.size() <= kMaxWorkAxes &&
         entry.arguments.size() <= kMaxLaunchArguments &&
         entry.tensorMaps.size() <= kMaxTensorMaps &&
         std::ranges::all_of(entry.arguments, isKnown) &&
         std::ranges::all_of(entry.workAxes,
                             [&](const WorkAxis &axis) {
                               return axis.step > 0 &&
                                      isSound(axis.extent, signature);
                             }) &&
         std::ranges::all_of(entry.tensorMaps, [&](const TensorMap &map) {
           return isIndex(map.parameter, signature.parameters.size()) &&
                  signature.parameters[map.parameter]
                          .operandClass.contiguousAxis >= 0;
         });
}

static bool isSound(const Artifact &artifact) {
  const Signature &signature = artifact.signature;
  auto isSoundPart = [&](const auto &part) { return isSound(part, signature); };
  return artifact.target < Target::Reference &&
         artifact.entries.size() > signature.getCopyCount() &&
         std::ranges::is_sorted(
             signature.parameters, {},
             [](const Parameter &parameter) {
               return parameter.copy ? 1 : parameter.isArgument() ? 0 : 2;
             }) &&
         signature.parameters.size() <= kMaxParameters &&
         std::max(signature.sizes.size(), artifact.origin.sizes.size()) <=
             kMaxSizes &&
         std::ranges::all_of(signature.parameters, isSoundPart) &&
         std::ranges::all_of(artifact.entries, isSoundPart);
}

std::string tilejit::encode(const Artifacts &artifacts) {
  json list = json::array();
  for (const auto &artifact : artifacts) {
    const std::string &code = artifact->module.code;
    list.emplace_back(*artifact)["code"] =
        json::binary({code.begin(), code.end()});
  }
  return write(list);
}

Result<Artifacts> tilejit::decodeArtifacts(std::string_view bytes) {
  return read<Artifacts>(bytes, [](const json &list) -> Result<Artifacts> {
    Artifacts artifacts;
    for (const json &item : list) {
      auto artifact = std::make_shared<Artifact>(item.get<Artifact>());
      const json::binary_t &code = item.at("code").get_binary();
      artifact->module.code.assign(code.begin(), code.end());
      if (!isSound(*artifact))
        return invalidArgument("the recipe of kernel '{}' is malformed",
                               artifact->origin.name);
      artifacts.push_back(std::move(artifact));
    }
    return artifacts;
  });
}

std::string tilejit::encode(const KernelSummary &summary) {
  return write(summary);
}

Result<KernelSummary> tilejit::decodeSummary(std::string_view bytes) {
  return read<KernelSummary>(
      bytes, [](const json &value) { return value.get<KernelSummary>(); });
}
