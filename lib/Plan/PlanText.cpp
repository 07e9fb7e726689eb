// Plans to and from text, and the limits on what a user may pin.

#include "Plan/Plan.h"
#include "Support/Errors.h"

#include <algorithm>
#include <charconv>

using namespace tilejit;

namespace {

struct Field {
  std::string_view name;
  int Plan::*chosen;
  std::optional<int> PlanOptions::*pinned;
  int least;
  int most;
};

constexpr std::array<Field, 15> kFields{{
    {"splits", &Plan::splits, &PlanOptions::splits, 1, kMaxSplits},
    {"subgroups", &Plan::subgroups, &PlanOptions::subgroups, 1, 64},
    {"stages", &Plan::stages, &PlanOptions::stages, 1, kMaxStages},
    {"cluster", &Plan::clusterSize, &PlanOptions::clusterSize, 1, 2},
    {"cluster-axis", &Plan::clusterAxis, &PlanOptions::clusterAxis, 0,
     kMaxWorkAxes - 1},
    {"group-rows", &Plan::groupRows, &PlanOptions::groupRows, 1, 1024},
    {"lookahead", &Plan::lookahead, &PlanOptions::lookahead, 0, 1 << 20},
    {"spread", &Plan::spread, &PlanOptions::spread, 1, kMaxSpread},
    {"least-split", &Plan::leastSplit, &PlanOptions::leastSplit, 0, 1 << 29},
    {"long-split", &Plan::longSplit, &PlanOptions::longSplit, 0, 1 << 29},
    {"head-start", &Plan::headStart, &PlanOptions::headStart, 0, 1024},
    {"realign", &Plan::realign, &PlanOptions::realign, 0, 1},
    {"relay", &Plan::relay, &PlanOptions::relay, 0, 1 << 16},
    {"pool", &Plan::pool, &PlanOptions::pool, 0, 1},
    {"least-rows", &Plan::leastRows, &PlanOptions::leastRows, 0, 256},
}};

} // namespace

static std::optional<int> parseNumber(std::string_view text) {
  int number = 0;
  auto [end, status] =
      std::from_chars(text.data(), text.data() + text.size(), number);
  if (status != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return number;
}

/// Removes and returns the text up to the first of `separators`.
static std::string_view takeWord(std::string_view &text,
                                 std::string_view separators) {
  std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

static Status checkTileShape(TileShape tile) {
  auto [m, n, k] = tile;
  if (std::min({m, n, k}) < 1)
    return invalidArgument("the tile shape {}x{}x{} must have positive lengths",
                           m, n, k);
  if (std::max({int64_t{m} * n, int64_t{m} * k, int64_t{n} * k}) >
      kMaxTileElements)
    return makeError(ErrorCode::Unsupported,
                     "the tile shape {}x{}x{} exceeds the limit of {} elements "
                     "in a tile",
                     m, n, k, kMaxTileElements);
  return Success();
}

Result<TileShape> tilejit::parseTileShape(std::string_view text) {
  std::string_view rest = text;
  std::optional<int> m = parseNumber(takeWord(rest, "x"));
  std::optional<int> n = parseNumber(takeWord(rest, "x"));
  std::optional<int> k = parseNumber(rest);
  if (!m || !n || !k)
    return invalidArgument("expected a tile shape MxNxK, such as 128x128x32, "
                           "but found '{}'",
                           text);
  TileShape tile{*m, *n, *k};
  TILEJIT_TRY(checkTileShape(tile));
  return tile;
}

Status tilejit::checkPlanOptions(const PlanOptions &options) {
  if (options.tile)
    TILEJIT_TRY(checkTileShape(*options.tile));
  for (const Field &field : kFields)
    if (auto value = options.*field.pinned;
        value && (*value < field.least || *value > field.most))
      return invalidArgument("{} must be from {} to {}, but is {}", field.name,
                             field.least, field.most, *value);
  if (options.leastRows.value_or(0) % kRowGrain != 0)
    return invalidArgument("least-rows must be a multiple of {}, but is {}",
                           kRowGrain, options.leastRows.value_or(0));
  for (const auto &[name, length] : options.lengths)
    if (length < 1 || length > kMaxTileElements)
      return invalidArgument("{} must be from 1 to {}, but is {}", name,
                             kMaxTileElements, length);
  return Success();
}

bool tilejit::obeys(const PlanOptions &plan, const PlanOptions &pinned) {
  return (!pinned.tile || pinned.tile == plan.tile) &&
         std::ranges::includes(plan.lengths, pinned.lengths) &&
         std::ranges::all_of(kFields, [&](const Field &field) {
           return !(pinned.*field.pinned) ||
                  pinned.*field.pinned == (plan.*field.pinned).value_or(0);
         });
}

Result<PlanOptions> tilejit::parsePlanOptions(std::string_view text) {
  PlanOptions options;
  while (!text.empty()) {
    std::string_view word = takeWord(text, " ,\t\r\n");
    if (word.empty())
      continue;
    std::string_view value = word;
    std::string_view key = takeWord(value, "=");
    if (key == "tile") {
      TILEJIT_ASSIGN(tile, parseTileShape(value));
      options.tile = tile;
      continue;
    }
    std::optional<int> number = parseNumber(value);
    if (!number || key.empty())
      return invalidArgument("expected NAME=NUMBER in a plan, but found '{}'",
                             word);
    const auto *field =
        std::find_if(kFields.begin(), kFields.end(),
                     [&](const Field &field) { return field.name == key; });
    if (field != kFields.end())
      options.*field->pinned = number;
    else
      options.lengths[std::string(key)] = *number;
  }
  TILEJIT_TRY(checkPlanOptions(options));
  return options;
}

std::string tilejit::toString(const PlanOptions &options) {
  std::string text;
  if (const std::optional<TileShape> &tile = options.tile)
    text = fmt::format(" tile={}x{}x{}", tile->m, tile->n, tile->k);
  for (const auto &[name, length] : options.lengths)
    text += fmt::format(" {}={}", name, length);
  for (const Field &field : kFields)
    if (const std::optional<int> &value = options.*field.pinned)
      text += fmt::format(" {}={}", field.name, *value);
  return text.erase(0, 1);
}

std::string tilejit::listPlanKeys() {
  std::string keys = "tile";
  for (const Field &field : kFields)
    keys += fmt::format(", {}", field.name);
  return keys;
}

std::string Plan::str(const KernelSummary &summary) const {
  const std::optional<ProductSummary> &product = summary.product;
  PlanOptions all{.lengths = lengths};
  if (tile && product) {
    all.tile = tile;
    for (const TileLength *length : {&product->m, &product->n, &product->k})
      all.lengths.erase(length->parameter);
  }
  for (const Field &field : kFields)
    all.*field.pinned = this->*field.chosen;
  // What has no meaning for this kernel is left out.
  if (!summary.paged || summary.chain)
    all.leastSplit = all.longSplit = std::nullopt;
  if (!product || summary.paged || summary.chain)
    all.headStart = all.relay = all.pool = all.leastRows = std::nullopt;
  if (!product || product->copyable.empty())
    all.realign = std::nullopt;
  return toString(all);
}
